#include "base/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/error.h"

namespace npuscope {

MappedFile::MappedFile(const std::filesystem::path& path) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw errno_error(ErrorKind::input, path, "cannot open it");
  const std::unique_ptr<int, void (*)(int*)> closer(&descriptor, [](int* open) { ::close(*open); });
  struct stat status{};
  if (::fstat(descriptor, &status) != 0) throw errno_error(ErrorKind::input, path, "cannot examine it");
  if (!S_ISREG(status.st_mode)) throw input_error(path, "is not a regular file");
  if (status.st_size == 0) return;
  void* address = ::mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  if (address == MAP_FAILED) throw errno_error(ErrorKind::input, path, "cannot map it");
  data_ = static_cast<char*>(address);
  size_ = status.st_size;
}

MappedFile::MappedFile(MappedFile&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), size_(std::exchange(other.size_, 0)) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) ::munmap(data_, size_);
}

void MappedFile::release(std::size_t offset, std::size_t length) const {
  if (offset >= size_) return;
  const std::size_t end = offset + std::min(length, size_ - offset);
  const std::size_t page_start = offset - offset % ::sysconf(_SC_PAGESIZE);
  ::madvise(data_ + page_start, end - page_start, MADV_DONTNEED);
}

}  // namespace npuscope
