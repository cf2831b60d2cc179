#include "dump/read/mindspore/stored_tensor.h"

#include "tensor/device_layout.h"
#include "tensor/tensor_file.h"

namespace npuscope::dump::mindspore {

std::optional<std::uint64_t> byte_count(DType dtype, const Shape& shape) {
  const auto count = element_count(shape);
  std::uint64_t bytes = 0;
  if (!count || __builtin_mul_overflow(*count, element_size(dtype), &bytes)) return std::nullopt;
  return bytes;
}

Tensor open_tensor(const StoredTensor& stored) {
  const TensorBytes file = TensorBytes::of_file(*stored.folder / stored.file);
  Tensor tensor = stored.offset
                      ? Tensor(file.part(*stored.offset, byte_count(stored.dtype, stored.shape).value_or(0)),
                               stored.dtype, stored.shape)
                      : read_npy(file);
  if (!stored.host_shape) return tensor;
  return to_host_layout(tensor, stored.name.format, *stored.host_shape, stored.groups);
}

}  // namespace npuscope::dump::mindspore
