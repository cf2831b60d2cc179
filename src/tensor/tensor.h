#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tensor/dtype.h"
#include "tensor/tensor_bytes.h"

namespace npuscope {

using Shape = std::vector<std::int64_t>;

inline constexpr std::size_t kMostAxes = 64;

// "[2, 8]".
std::string shape_text(std::span<const std::int64_t> shape);
// Nothing if a length is negative, or the lengths are too many or too large for any real tensor.
std::optional<std::int64_t> element_count(std::span<const std::int64_t> shape);

// Where the elements along one dimension lie, counted in elements.
struct Axis {
  std::int64_t size = 1;
  std::int64_t stride = 1;
  // Device layouts cut a dimension into tiles of this many indices, `tile_stride` apart. 0 if it is whole.
  std::int64_t tile = 0;
  std::int64_t tile_stride = 0;
  // Indices cut from the front.
  std::int64_t skipped = 0;

  std::int64_t offset(std::int64_t index) const {
    index += skipped;
    return tile == 0 ? index * stride : index / tile * tile_stride + index % tile * stride;
  }
};

// A read-only view of elements. It is cheap to copy, and keeps its bytes alive.
// Constructors throw an input error unless the dtype can be read and every element lies within the bytes.
class Tensor {
 public:
  // Row-major; the bytes must be exactly the elements.
  Tensor(TensorBytes bytes, DType dtype, const Shape& shape);
  // Strides and offset count elements, and are not negative.
  Tensor(TensorBytes bytes, DType dtype, const Shape& shape, const Shape& strides, std::int64_t offset = 0);
  static Tensor of_axes(TensorBytes bytes, DType dtype, std::vector<Axis> axes, std::int64_t offset = 0);

  DType dtype() const { return dtype_; }
  Shape shape() const;
  const std::vector<Axis>& axes() const { return axes_; }
  std::int64_t count() const { return count_; }
  bool is_row_major() const;

  // The same bytes, read as big-endian elements.
  Tensor byte_swapped() const;
  // Axis i of the result is axis `order[i]` of this one.
  Tensor permuted(std::span<const std::size_t> order) const;
  // A row-major tensor along one axis.
  Tensor flattened() const;
  // Without the axes of length 1.
  Tensor squeezed() const;
  // `size` indices of an axis, from `begin`.
  Tensor narrowed(std::size_t axis, std::int64_t begin, std::int64_t size) const;
  // One index of an axis, without that axis.
  Tensor selected(std::size_t axis, std::int64_t index) const;
  // A complex tensor's real parts, or both its parts along a further axis. Any other tensor itself.
  Tensor real_part() const;
  Tensor components() const;

  // `count` elements from the row-major position `first`, as little-endian bytes. The result points into
  // the tensor if they lie together there, and else into `scratch`.
  std::string_view elements(std::int64_t first, std::int64_t count, std::string& scratch) const;
  // All of them; a copy unless they lie together.
  TensorBytes row_major_bytes() const;
  // The element at a row-major position; a complex number's magnitude.
  double value(std::int64_t position) const;
  // How many bytes lie from the first element to the last.
  std::size_t extent() const;
  // Lets go of the mapped pages that hold the elements.
  void release() const;

 private:
  Tensor() = default;
  std::int64_t first_offset() const;

  TensorBytes bytes_;
  DType dtype_ = DType::unknown;
  bool is_swapped_ = false;
  std::vector<Axis> axes_;
  std::int64_t offset_ = 0;
  std::int64_t count_ = 0;
};

}  // namespace npuscope
