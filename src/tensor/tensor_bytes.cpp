#include "tensor/tensor_bytes.h"

#include <fmt/core.h>

#include <optional>

#include "base/mapped_file.h"

namespace npuscope {

struct TensorBytes::Owner {
  std::string path;
  std::optional<MappedFile> mapping;
  std::string memory;
};

TensorBytes TensorBytes::of_file(const std::filesystem::path& path) {
  TensorBytes bytes;
  bytes.owner_ = std::make_shared<Owner>(Owner{path.string(), MappedFile(path)});
  bytes.view_ = bytes.owner_->mapping->bytes();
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
  // Touching one page may map the whole huge page around it, so whole ones are released.
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  const std::size_t begin = view_.data() - owner_->mapping->bytes().data() + offset;
  const std::size_t first_page = begin / kHugePage;
  const std::size_t end_page = (begin + length + kHugePage - 1) / kHugePage;
  owner_->mapping->release(first_page * kHugePage, (end_page - first_page) * kHugePage);
}

Error TensorBytes::error(std::string_view cause) const {
  if (owner_ && !owner_->path.empty()) return input_error(owner_->path, cause);
  return {ErrorKind::input, fmt::format("the tensor {}", cause)};
}

}  // namespace npuscope
