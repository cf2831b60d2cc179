#include "tensor/tensor_bytes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <optional>

#include "base/mapped_file.h"

namespace npuscope {

namespace {

// Mapping and unmapping a file takes longer than copying this much, and stalls the other threads.
constexpr off_t kLargestCopiedFile = off_t{96} << 10;

// Nothing if the file is large, or in any way troublesome: mapping it will then say how.
std::optional<std::string> read_if_small(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return std::nullopt;
  std::optional<std::string> bytes;
  struct stat status{};
  if (::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= kLargestCopiedFile) {
    bytes.emplace(status.st_size, '\0');
    if (::read(descriptor, bytes->data(), bytes->size()) != status.st_size) bytes.reset();
  }
  ::close(descriptor);
  return bytes;
}

}  // namespace

struct TensorBytes::Owner {
  std::string path;
  std::optional<MappedFile> mapping;
  std::string memory;
};

TensorBytes TensorBytes::of_file(const std::filesystem::path& path) {
  TensorBytes bytes;
  const auto owner = std::make_shared<Owner>(Owner{path.string()});
  if (auto content = read_if_small(path)) {
    bytes.view_ = owner->memory = *std::move(content);
  } else {
    bytes.view_ = owner->mapping.emplace(path).bytes();
  }
  bytes.owner_ = owner;
  return bytes;
}

TensorBytes TensorBytes::owned(std::string bytes) {
  TensorBytes result;
  result.owner_ = std::make_shared<Owner>(Owner{.memory = std::move(bytes)});
  result.view_ = result.owner_->memory;
  return result;
}

TensorBytes TensorBytes::borrowed(const void* data, std::size_t size) {
  TensorBytes bytes;
  bytes.view_ = {static_cast<const char*>(data), size};
  return bytes;
}

TensorBytes TensorBytes::part(std::size_t offset, std::size_t length) const {
  if (offset > view_.size() || length > view_.size() - offset) {
    throw error(fmt::format("is cut short: it should have {} bytes from offset {}, but ends at {}", length,
                            offset, view_.size()));
  }
  TensorBytes bytes = *this;
  bytes.view_ = view_.substr(offset, length);
  return bytes;
}

void TensorBytes::release(std::size_t offset, std::size_t length) const {
  if (!owner_ || !owner_->mapping) return;
  const std::size_t begin = view_.data() - owner_->mapping->bytes().data() + offset;
  const std::size_t first_page = begin / kHugePageSize;
  const std::size_t end_page = (begin + length + kHugePageSize - 1) / kHugePageSize;
  owner_->mapping->release(first_page * kHugePageSize, (end_page - first_page) * kHugePageSize);
}

Error TensorBytes::error(std::string_view cause) const {
  if (owner_ && !owner_->path.empty()) return input_error(owner_->path, cause);
  return {ErrorKind::input, fmt::format("the tensor {}", cause)};
}

}  // namespace npuscope
