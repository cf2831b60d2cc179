#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/error.h"

namespace npuscope {

// Touching one byte of a file may map this much around it.
inline constexpr std::size_t kHugePageSize = std::size_t{2} << 20;

// Bytes that tensors view: part of a file, or memory. Copies share them.
class TensorBytes {
 public:
  TensorBytes() = default;
  // Throws an input error if the file cannot be read.
  static TensorBytes of_file(const std::filesystem::path& path);
  static TensorBytes owned(std::string bytes);
  // The caller keeps the memory alive.
  static TensorBytes borrowed(const void* data, std::size_t size);

  std::string_view view() const { return view_; }
  // Throws an input error if the part reaches past the end.
  TensorBytes part(std::size_t offset, std::size_t length) const;
  // Lets go of the huge pages around a range if they are mapped. They stay readable.
  void release(std::size_t offset, std::size_t length) const;
  // An input error that names the file, if there is one.
  Error error(std::string_view cause) const;

 private:
  struct Owner;
  std::shared_ptr<const Owner> owner_;
  std::string_view view_;
};

}  // namespace npuscope
