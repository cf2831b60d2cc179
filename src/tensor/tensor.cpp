#include "tensor/tensor.h"

#include <fmt/format.h>

#include <algorithm>

#include "tensor/gather.h"
#include "tensor/widen.h"

namespace npuscope {

namespace {

// Small enough that sizes in bytes, padded or not, stay far from overflow.
constexpr std::int64_t kMostElements = std::int64_t{1} << 50;
// A view may repeat its elements, so a tiny file could otherwise ask for days of work.
constexpr std::int64_t kMostRepeatedElements = std::int64_t{1} << 32;

std::int64_t checked_count(const TensorBytes& bytes, DType dtype, const Shape& shape) {
  if (element_size(dtype) == 0) {
    throw bytes.error(fmt::format("holds elements of type {}, which cannot be read", dtype_name(dtype)));
  }
  if (shape.size() > kMostAxes) {
    throw bytes.error(fmt::format("claims {} axes; the limit is {}", shape.size(), kMostAxes));
  }
  const auto count = element_count(shape);
  if (!count) throw bytes.error(fmt::format("claims the impossible shape {}", shape_text(shape)));
  return *count;
}

// Whether offsets grow along each axis, and the last of all is below `limit`.
bool lies_within(const std::vector<Axis>& axes, std::int64_t offset, std::int64_t limit) {
  __int128 last = offset;
  for (const Axis& axis : axes) {
    if (axis.stride < 0 || axis.tile < 0 || axis.skipped != 0) return false;
    const __int128 index = axis.size - 1;
    if (axis.tile == 0) {
      last += index * axis.stride;
    } else {
      if (axis.tile_stride < static_cast<__int128>(axis.tile - 1) * axis.stride) return false;
      last += index / axis.tile * axis.tile_stride + index % axis.tile * axis.stride;
    }
  }
  return offset >= 0 && last < limit;
}

}  // namespace

std::string shape_text(std::span<const std::int64_t> shape) {
  return fmt::format("[{}]", fmt::join(shape, ", "));
}

std::optional<std::int64_t> element_count(std::span<const std::int64_t> shape) {
  if (shape.size() > kMostAxes) return std::nullopt;
  std::int64_t product = 1;
  for (const std::int64_t length : shape) {
    if (length < 0 || length > kMostElements / product) return std::nullopt;
    product *= std::max<std::int64_t>(length, 1);
  }
  return std::ranges::find(shape, 0) == shape.end() ? product : 0;
}

Tensor::Tensor(TensorBytes bytes, DType dtype, const Shape& shape)
    : bytes_(std::move(bytes)), dtype_(dtype), count_(checked_count(bytes_, dtype, shape)) {
  const std::size_t needed = count_ * element_size(dtype);
  if (needed != bytes_.view().size()) {
    throw bytes_.error(fmt::format("has {} bytes of elements, but {} of shape {} needs {}",
                                   bytes_.view().size(), dtype_name(dtype), shape_text(shape), needed));
  }
  axes_.resize(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    axes_[axis] = {shape[axis], stride};
}

Tensor::Tensor(TensorBytes bytes, DType dtype, const Shape& shape, const Shape& strides,
               std::int64_t offset) {
  if (strides.size() != shape.size()) throw bytes.error("does not have one stride for each axis");
  std::vector<Axis> axes(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) axes[axis] = {shape[axis], strides[axis]};
  *this = of_axes(std::move(bytes), dtype, std::move(axes), offset);
}

Tensor Tensor::of_axes(TensorBytes bytes, DType dtype, std::vector<Axis> axes, std::int64_t offset) {
  Tensor tensor;
  tensor.axes_ = std::move(axes);
  const Shape shape = tensor.shape();
  tensor.count_ = checked_count(bytes, dtype, shape);
  if (tensor.count_ == 0) return {bytes.part(0, 0), dtype, shape};
  const std::int64_t stored = bytes.view().size() / element_size(dtype);
  if (!lies_within(tensor.axes_, offset, stored) || tensor.count_ > std::max(stored, kMostRepeatedElements)) {
    throw bytes.error(fmt::format("stores {} elements, too few for shape {} with its strides and offset",
                                  stored, shape_text(shape)));
  }
  for (Axis& axis : tensor.axes_) {
    if (axis.size == 1) axis = {};
  }
  tensor.bytes_ = std::move(bytes);
  tensor.dtype_ = dtype;
  tensor.offset_ = offset;
  return tensor;
}

Shape Tensor::shape() const {
  Shape shape(axes_.size());
  std::ranges::transform(axes_, shape.begin(), &Axis::size);
  return shape;
}

bool Tensor::is_row_major() const {
  std::int64_t stride = 1;
  for (auto axis = axes_.rbegin(); axis != axes_.rend(); stride *= axis++->size) {
    if (axis->size > 1 && (axis->stride != stride || axis->tile != 0)) return count_ == 0;
  }
  return true;
}

std::int64_t Tensor::first_offset() const {
  std::int64_t offset = offset_;
  for (const Axis& axis : axes_) offset += axis.offset(0);
  return offset;
}

Tensor Tensor::byte_swapped() const {
  Tensor result = *this;
  result.is_swapped_ = !is_swapped_;
  return result;
}

Tensor Tensor::permuted(std::span<const std::size_t> order) const {
  Tensor result = *this;
  for (std::size_t axis = 0; axis < order.size(); ++axis) result.axes_[axis] = axes_[order[axis]];
  return result;
}

Tensor Tensor::flattened() const {
  Tensor result = *this;
  result.offset_ = first_offset();
  result.axes_ = {{count_, 1}};
  return result;
}

Tensor Tensor::squeezed() const {
  Tensor result = *this;
  for (const Axis& axis : axes_) result.offset_ += axis.size == 1 ? axis.offset(0) : 0;
  std::erase_if(result.axes_, [](const Axis& axis) { return axis.size == 1; });
  return result;
}

Tensor Tensor::narrowed(std::size_t axis, std::int64_t begin, std::int64_t size) const {
  Tensor result = *this;
  result.count_ = count_ == 0 ? 0 : count_ / axes_[axis].size * size;
  result.axes_[axis].skipped += begin;
  result.axes_[axis].size = size;
  return result;
}

Tensor Tensor::selected(std::size_t axis, std::int64_t index) const {
  Tensor result = narrowed(axis, index, 1);
  result.offset_ += axes_[axis].offset(index);
  result.axes_.erase(result.axes_.begin() + axis);
  return result;
}

Tensor Tensor::components() const {
  if (dtype_kind(dtype_) != DTypeKind::complex) return *this;
  Tensor result = *this;
  result.dtype_ = component_dtype(dtype_);
  result.offset_ *= 2;
  result.count_ *= 2;
  for (Axis& axis : result.axes_) {
    axis.stride *= 2;
    axis.tile_stride *= 2;
  }
  result.axes_.push_back({2, 1});
  return result;
}

Tensor Tensor::real_part() const {
  return dtype_kind(dtype_) == DTypeKind::complex ? components().selected(axes_.size(), 0) : *this;
}

std::string_view Tensor::elements(std::int64_t first, std::int64_t count, std::string& scratch) const {
  if (count == 0) return {};
  const std::size_t size = element_size(dtype_);
  if (is_row_major()) {
    const std::string_view stored = bytes_.view().substr((first_offset() + first) * size, count * size);
    if (!is_swapped_) return stored;
    scratch = stored;
  } else {
    scratch.resize(count * size);
    gather(bytes_.view().data() + offset_ * size, axes_, size, first, count, scratch.data());
  }
  if (is_swapped_) {
    const std::size_t word = element_size(component_dtype(dtype_));
    for (auto next = scratch.begin(); next != scratch.end(); next += word) std::reverse(next, next + word);
  }
  return scratch;
}

TensorBytes Tensor::row_major_bytes() const {
  if (count_ == 0) return bytes_.part(0, 0);
  if (is_row_major() && !is_swapped_) return bytes_.part(first_offset() * element_size(dtype_), extent());
  std::string copy;
  elements(0, count_, copy);
  return TensorBytes::owned(std::move(copy));
}

double Tensor::value(std::int64_t position) const {
  std::string scratch;
  double number = 0;
  widen(dtype_, elements(position, 1, scratch), &number);
  return number;
}

std::size_t Tensor::extent() const {
  if (count_ == 0) return 0;
  std::int64_t elements = 1;
  for (const Axis& axis : axes_) elements += axis.offset(axis.size - 1) - axis.offset(0);
  return elements * element_size(dtype_);
}

void Tensor::release() const { bytes_.release(first_offset() * element_size(dtype_), extent()); }

}  // namespace npuscope
