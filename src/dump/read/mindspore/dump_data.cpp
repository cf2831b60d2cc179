#include "dump/read/mindspore/dump_data.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "dump/read/mindspore/protobuf_fields.h"

namespace npuscope::dump::mindspore {

namespace {

constexpr std::uint32_t kOutputField = 3, kInputField = 4, kOpNameField = 6;
constexpr std::uint32_t kDtypeField = 1, kFormatField = 2, kShapeField = 3;

// The fields that inputs and outputs number differently.
struct PartFields {
  Role role;
  std::uint32_t data;
  std::uint32_t size;
  std::uint32_t host_shape;
  std::uint32_t groups;
};
constexpr PartFields kInputFields{Role::input, 4, 5, 6, 7};
constexpr PartFields kOutputFields{Role::output, 5, 6, 7, 8};

template <class Mapped>
using Code = std::pair<std::int64_t, Mapped>;

constexpr auto kDtypes = std::to_array<Code<DType>>({
    {1, DType::float32},      {2, DType::float16},        {3, DType::int8},         {4, DType::uint8},
    {5, DType::int16},        {6, DType::uint16},         {7, DType::int32},        {8, DType::int64},
    {9, DType::uint32},       {10, DType::uint64},        {11, DType::boolean},     {12, DType::float64},
    {16, DType::complex64},   {17, DType::complex128},    {18, DType::int8},        {19, DType::int16},
    {20, DType::int32},       {21, DType::uint8},         {22, DType::uint16},      {27, DType::bfloat16},
    {28, DType::int4},        {29, DType::uint1},         {32, DType::complex32},   {33, DType::hifloat8},
    {34, DType::float8_e5m2}, {35, DType::float8_e4m3fn}, {36, DType::float8_e8m0},
});

constexpr auto kFormats = std::to_array<Code<std::string_view>>({
    {0, "NCHW"},
    {1, "NHWC"},
    {2, "ND"},
    {3, "NC1HWC0"},
    {4, "FRACTAL_Z"},
    {9, "C1HWNC0"},
    {12, "NC1HWC0_C04"},
    {13, "FRACTAL_Z_C04"},
    {14, "CHWN"},
    {16, "HWCN"},
    {25, "C1HWNCoC0"},
    {27, "NDHWC"},
    {28, "FRACTAL_ZZ"},
    {29, "FRACTAL_NZ"},
    {30, "NCDHW"},
    {31, "DHWCN"},
    {32, "NDC1HWC0"},
    {33, "FRACTAL_Z_3D"},
    {34, "CN"},
    {35, "NC"},
    {36, "DHWNC"},
    {38, "FRACTAL_ZN_LSTM"},
    {39, "FRACTAL_Z_G"},
    {43, "ND_RNN_BIAS"},
    {44, "FRACTAL_ZN_RNN"},
    {47, "NCL"},
});

template <class Mapped, std::size_t Size>
Mapped look_up(const std::array<Code<Mapped>, Size>& codes, std::int64_t code) {
  const auto found = std::ranges::find(codes, code, &Code<Mapped>::first);
  return found == codes.end() ? Mapped() : found->second;
}

Shape read_shape(std::string_view message) {
  Shape shape;
  for (Fields fields(message); fields.next();)
    fields.integers([&](std::int64_t size) { shape.push_back(size); });
  return shape;
}

DumpData::Part read_part(std::string_view message, const PartFields& numbers, std::string_view file) {
  DumpData::Part part;
  StoredTensor& tensor = part.tensor;
  tensor.name = {.role = numbers.role, .format = kFormats.front().second};
  for (Fields fields(message); fields.next();) {
    const std::uint32_t number = fields.number();
    if (number == kDtypeField) {
      tensor.dtype = look_up(kDtypes, fields.integer());
    } else if (number == kFormatField) {
      const std::string_view format = look_up(kFormats, fields.integer());
      tensor.name.format = format.empty() ? "of an unknown number" : format;
    } else if (number == kShapeField) {
      tensor.shape = read_shape(fields.bytes());
    } else if (number == numbers.host_shape) {
      if (Shape shape = read_shape(fields.bytes()); !shape.empty()) tensor.host_shape = std::move(shape);
    } else if (number == numbers.groups) {
      tensor.groups = std::max<std::int64_t>(static_cast<std::int32_t>(fields.integer()), 1);
    } else if (number == numbers.size && !tensor.offset) {
      part.size = fields.integer();
    } else if (const std::string_view data = number == numbers.data ? fields.bytes() : ""; !data.empty()) {
      tensor.offset = data.begin() - file.begin();
      part.size = data.size();
    }
  }
  return part;
}

// The oldest files are one bare message, whose first bytes read as an impossible length.
std::optional<std::uint64_t> framed_header_end(std::string_view start, std::uint64_t file_size) {
  const auto length = ByteCursor(start).read<std::uint64_t>();
  if (!length || *length > file_size - sizeof(*length)) return std::nullopt;
  return sizeof(*length) + *length;
}

}  // namespace

std::uint64_t dump_data_header_end(std::string_view start, std::uint64_t file_size) {
  return framed_header_end(start, file_size).value_or(file_size);
}

std::optional<DumpData> read_dump_data(std::string_view header) {
  const auto end = framed_header_end(header, header.size());
  const std::string_view message = end ? header.substr(0, *end).substr(sizeof(std::uint64_t)) : header;
  DumpData data;
  try {
    for (Fields fields(message); fields.next();) {
      if (fields.number() == kOpNameField) data.op_name = fields.bytes();
      if (fields.number() == kInputField)
        data.parts.push_back(read_part(fields.bytes(), kInputFields, header));
      if (fields.number() == kOutputField)
        data.parts.push_back(read_part(fields.bytes(), kOutputFields, header));
    }
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
  if (data.parts.empty() && data.op_name.empty()) return std::nullopt;
  std::ranges::stable_sort(data.parts, {}, [](const DumpData::Part& part) { return part.tensor.name.role; });
  std::uint64_t offset = end.value_or(header.size());
  std::uint32_t inputs = 0;
  std::uint32_t outputs = 0;
  for (auto& [tensor, size] : data.parts) {
    tensor.name.slot = tensor.name.role == Role::input ? inputs++ : outputs++;
    if (tensor.offset) continue;
    tensor.offset = offset;
    if (__builtin_add_overflow(offset, size, &offset)) return std::nullopt;
  }
  return data;
}

}  // namespace npuscope::dump::mindspore
