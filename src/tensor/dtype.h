#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace npuscope {

enum class DType : std::uint8_t {
  unknown,
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float8_e4m3fn,
  float8_e4m3fnuz,
  float8_e5m2,
  float8_e5m2fnuz,
  float8_e8m0,
  float16,
  bfloat16,
  float32,
  float64,
  complex32,
  complex64,
  complex128,
  // Known by name only: their elements cannot be read.
  int4,
  uint1,
  hifloat8,
};

enum class DTypeKind : std::uint8_t { unknown, boolean, integer, real, complex };

// Reads any framework's spelling, in any letter case: "torch.float32", "Float32", "kNumberTypeFloat32",
// "DT_FLOAT", "mindspore.bfloat16", "half", "long". Anything else is `unknown`.
DType parse_dtype(std::string_view spelling);
// As NumPy and PyTorch spell it: "float32", "bool".
std::string_view dtype_name(DType dtype);
DTypeKind dtype_kind(DType dtype);
// In bytes; 0 if the elements cannot be read.
std::size_t element_size(DType dtype);
// The largest relative error of rounding to the type: 2^-24 for float32, 2^-8 for bfloat16, 0 for integers.
double unit_roundoff(DType dtype);
// Below this magnitude a float loses precision; 0 for integers.
double smallest_normal(DType dtype);
// The type of a complex number's parts; any other type itself.
DType component_dtype(DType dtype);

}  // namespace npuscope
