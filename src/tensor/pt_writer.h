#pragma once

#include <string>

#include "tensor/tensor.h"

namespace npuscope {

// A .pt file is `before`, the row-major elements, and `after`.
struct PtWrapping {
  std::string before;
  std::string after;
};

// `crc32` is that of the elements' `size` bytes.
PtWrapping pt_wrapping(DType dtype, const Shape& shape, std::uint64_t size, std::uint32_t crc32);

}  // namespace npuscope
