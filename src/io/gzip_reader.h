#pragma once

#include <filesystem>
#include <memory>
#include <string>

struct gzFile_s;

namespace npuscope {

// Reads a file from its start, inflating it if it is compressed with gzip.
class GzipReader {
 public:
  // Throws an input error if the file cannot be opened.
  explicit GzipReader(const std::filesystem::path& path);

  // Appends up to `count` bytes. False once there are none left, or the rest is cut off or damaged.
  bool append(std::string& text, unsigned count);

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace npuscope
