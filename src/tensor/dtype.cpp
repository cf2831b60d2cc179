#include "tensor/dtype.h"

#include <array>
#include <string>
#include <utility>

#include "base/text.h"

namespace npuscope {

namespace {

struct Traits {
  DType dtype;
  std::string_view name;
  DTypeKind kind;
  std::size_t size;
  double unit_roundoff = 0;
  double smallest_normal = 0;
};

using enum DType;
using Kind = DTypeKind;

constexpr auto kTraits = std::to_array<Traits>({
    {unknown, "unknown", Kind::unknown, 0},
    {boolean, "bool", Kind::boolean, 1},
    {int8, "int8", Kind::integer, 1},
    {int16, "int16", Kind::integer, 2},
    {int32, "int32", Kind::integer, 4},
    {int64, "int64", Kind::integer, 8},
    {uint8, "uint8", Kind::integer, 1},
    {uint16, "uint16", Kind::integer, 2},
    {uint32, "uint32", Kind::integer, 4},
    {uint64, "uint64", Kind::integer, 8},
    {float8_e4m3fn, "float8_e4m3fn", Kind::real, 1, 0x1p-4, 0x1p-6},
    {float8_e4m3fnuz, "float8_e4m3fnuz", Kind::real, 1, 0x1p-4, 0x1p-7},
    {float8_e5m2, "float8_e5m2", Kind::real, 1, 0x1p-3, 0x1p-14},
    {float8_e5m2fnuz, "float8_e5m2fnuz", Kind::real, 1, 0x1p-3, 0x1p-15},
    {float8_e8m0, "float8_e8m0fnu", Kind::real, 1, 0x1p-1, 0x1p-127},
    {float16, "float16", Kind::real, 2, 0x1p-11, 0x1p-14},
    {bfloat16, "bfloat16", Kind::real, 2, 0x1p-8, 0x1p-126},
    {float32, "float32", Kind::real, 4, 0x1p-24, 0x1p-126},
    {float64, "float64", Kind::real, 8, 0x1p-53, 0x1p-1022},
    {complex32, "complex32", Kind::complex, 4, 0x1p-11, 0x1p-14},
    {complex64, "complex64", Kind::complex, 8, 0x1p-24, 0x1p-126},
    {complex128, "complex128", Kind::complex, 16, 0x1p-53, 0x1p-1022},
    {int4, "int4", Kind::integer, 0},
    {uint1, "uint1", Kind::integer, 0},
    {hifloat8, "hifloat8", Kind::real, 0, 0x1p-4, 0x1p-15},
});

constexpr const Traits& traits(DType dtype) { return kTraits[static_cast<std::size_t>(dtype)]; }

static_assert([] {
  for (const Traits& row : kTraits) {
    if (&traits(row.dtype) != &row) return false;
  }
  return kTraits.back().dtype == hifloat8;
}());

// In lower case and without underscores. The C-like names are PyTorch's, so "float" has 32 bits.
constexpr auto kOtherNames = std::to_array<std::pair<std::string_view, DType>>({
    {"boolean", boolean},
    {"char", int8},
    {"byte", uint8},
    {"short", int16},
    {"int", int32},
    {"long", int64},
    {"half", float16},
    {"fp16", float16},
    {"bf16", bfloat16},
    {"float", float32},
    {"fp32", float32},
    {"double", float64},
    {"fp64", float64},
    {"chalf", complex32},
    {"cfloat", complex64},
    {"cdouble", complex128},
    {"complexhalf", complex32},
    {"complexfloat", complex64},
    {"complexdouble", complex128},
    {"float8e4m3", float8_e4m3fn},
    {"float8e8m0", float8_e8m0},
    {"qint8", int8},
    {"qint16", int16},
    {"qint32", int32},
    {"quint8", uint8},
    {"quint16", uint16},
    {"qint4x2", int4},
});

std::string folded(std::string_view name) {
  std::string lower = to_lower(name);
  std::erase(lower, '_');
  return lower;
}

}  // namespace

DType parse_dtype(std::string_view spelling) {
  spelling = trim(spelling.substr(spelling.rfind('.') + 1));
  for (const Traits& row : kTraits) {
    if (spelling == row.name) return row.dtype;
  }
  std::string name = folded(spelling);
  for (const std::string_view prefix : {"knumbertype", "dt", "acl"}) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
  }
  for (const Traits& row : kTraits) {
    if (name == folded(row.name)) return row.dtype;
  }
  for (const auto& [other_name, dtype] : kOtherNames) {
    if (name == other_name) return dtype;
  }
  return unknown;
}

std::string_view dtype_name(DType dtype) { return traits(dtype).name; }
DTypeKind dtype_kind(DType dtype) { return traits(dtype).kind; }
std::size_t element_size(DType dtype) { return traits(dtype).size; }
double unit_roundoff(DType dtype) { return traits(dtype).unit_roundoff; }
double smallest_normal(DType dtype) { return traits(dtype).smallest_normal; }

DType component_dtype(DType dtype) {
  return dtype == complex32 ? float16 : dtype == complex64 ? float32 : dtype == complex128 ? float64 : dtype;
}

}  // namespace npuscope
