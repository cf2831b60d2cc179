#pragma once

#include <filesystem>
#include <mutex>
#include <string_view>
#include <vector>

namespace npuscope {

// The files that one command writes. They take their names together, on `commit`, or not at all.
class OutputSet {
 public:
  OutputSet() = default;
  OutputSet(const OutputSet&) = delete;
  OutputSet& operator=(const OutputSet&) = delete;
  ~OutputSet();

  // Creates the folders and a hidden empty file beside `path`, to be written in its stead. Thread-safe.
  std::filesystem::path stage(const std::filesystem::path& path);
  // Returns the final paths, sorted.
  std::vector<std::filesystem::path> commit();

 private:
  struct Staged {
    std::filesystem::path temporary;
    std::filesystem::path final;
  };
  std::mutex mutex_;
  std::vector<Staged> staged_;
};

// One file of a set. Writes are not buffered: pass large pieces.
class OutputFile {
 public:
  OutputFile(OutputSet& set, const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // Network file systems report a full disk only here.
  void close();

 private:
  std::filesystem::path path_;
  int descriptor_;
};

void write_file(OutputSet& set, const std::filesystem::path& path, std::string_view bytes);

}  // namespace npuscope
