#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

namespace npuscope {

// A regular file, mapped read-only. Throws an input error if it cannot be read.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);
  MappedFile(MappedFile&& other) noexcept;
  MappedFile& operator=(MappedFile&& other) noexcept;
  ~MappedFile();

  std::string_view bytes() const { return {data_, size_}; }
  std::size_t size() const { return size_; }

  // Touched pages count as resident memory until they are released. They stay readable.
  void release(std::size_t offset, std::size_t length) const;

 private:
  char* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace npuscope
