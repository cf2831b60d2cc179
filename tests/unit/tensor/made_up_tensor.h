#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "tensor/tensor.h"

namespace npuscope {

template <class T>
TensorBytes bytes_of(const std::vector<T>& values) {
  return TensorBytes::owned(
      std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)));
}

template <class T>
Tensor vector_of(DType dtype, const std::vector<T>& values) {
  return {
      bytes_of(values), dtype, {static_cast<std::int64_t>(values.size() * sizeof(T) / element_size(dtype))}};
}

// Each int32 element is its own offset.
inline TensorBytes offsets(std::int64_t count) {
  std::vector<std::int32_t> values(count);
  std::iota(values.begin(), values.end(), 0);
  return bytes_of(values);
}

inline std::vector<std::int32_t> int32s_of(const Tensor& tensor) {
  std::vector<std::int32_t> values(tensor.count());
  std::string scratch;
  tensor.elements(0, tensor.count(), scratch).copy(reinterpret_cast<char*>(values.data()), std::string::npos);
  return values;
}

}  // namespace npuscope
