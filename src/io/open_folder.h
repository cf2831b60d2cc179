#pragma once

#include <dirent.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/folder.h"

namespace npuscope {

// A folder of very many small files, which are reached without resolving their whole path each time.
class OpenFolder {
 public:
  // Throws an input error if it cannot be read.
  explicit OpenFolder(const std::filesystem::path& path);
  OpenFolder(const OpenFolder&) = delete;
  OpenFolder& operator=(const OpenFolder&) = delete;
  ~OpenFolder();

  // In no order, and without hidden ones.
  std::vector<FolderEntry> entries();

  struct FileStart {
    std::string_view bytes;
    std::uint64_t file_size = 0;
  };
  // Reads as much as fits the buffer. Nothing, with errno set, on failure. Any number of threads may call it.
  std::optional<FileStart> read_start(const std::string& name, std::span<char> buffer) const;

 private:
  DIR* stream_;
};

}  // namespace npuscope
