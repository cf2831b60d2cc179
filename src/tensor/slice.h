#pragma once

#include <string_view>
#include <vector>

#include "tensor/tensor.h"

namespace npuscope {

// Part of one axis. A single index drops the axis from the result.
struct SliceAxis {
  std::int64_t begin = 0;
  std::int64_t size = 0;
  bool is_range = true;
};
using Slice = std::vector<SliceAxis>;

// Reads "[0, :, 2:10]" as Python does: negative numbers count from the end, ranges are clipped, and axes
// left out at the end are whole. The brackets are optional. Throws a usage error.
Slice parse_slice(std::string_view text, const Shape& shape);

Tensor sliced(const Tensor& tensor, const Slice& slice);
// The index in the whole tensor of the slice's element at a row-major position.
Shape index_of(const Slice& slice, std::int64_t position);

}  // namespace npuscope
