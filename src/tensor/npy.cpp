#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "base/text.h"
#include "tensor/pieces.h"
#include "tensor/tensor_file.h"

namespace npuscope {

namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = std::size_t{1} << 20;
constexpr std::size_t kHeaderAlignment = 64;
// MindSpore's code for bfloat16, which NumPy itself does not know.
constexpr std::string_view kBfloat16Code = "T2";

constexpr auto kTypeCodes = std::to_array<std::pair<std::string_view, DType>>({
    {"b1", DType::boolean},
    {"i1", DType::int8},
    {"i2", DType::int16},
    {"i4", DType::int32},
    {"i8", DType::int64},
    {"u1", DType::uint8},
    {"u2", DType::uint16},
    {"u4", DType::uint32},
    {"u8", DType::uint64},
    {"f2", DType::float16},
    {"f4", DType::float32},
    {"f8", DType::float64},
    {"c8", DType::complex64},
    {"c16", DType::complex128},
});

DType dtype_of_code(std::string_view code) {
  if (code == kBfloat16Code) return DType::bfloat16;
  const auto found = std::ranges::find(kTypeCodes, code, &std::pair<std::string_view, DType>::first);
  return found == kTypeCodes.end() ? DType::unknown : found->second;
}

// Empty if NumPy lacks the type.
std::string_view code_of_dtype(DType dtype) {
  const auto found = std::ranges::find(kTypeCodes, dtype, &std::pair<std::string_view, DType>::second);
  return found == kTypeCodes.end() ? std::string_view() : found->first;
}

// The header is a Python dictionary. This gives the rest of it from a key's value on.
std::string_view from_value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return colon == std::string_view::npos ? std::string_view() : trim(header.substr(colon + 1));
}

std::optional<std::string_view> enclosed(std::string_view text, std::string_view openers,
                                         std::string_view closers) {
  const std::size_t end = text.find_first_of(closers, 1);
  if (text.find_first_of(openers) != 0 || end == std::string_view::npos) return std::nullopt;
  return text.substr(1, end - 1);
}

std::optional<Shape> parse_shape(std::string_view text) {
  const auto lengths = enclosed(text, "(", ")");
  if (!lengths) return std::nullopt;
  Shape shape;
  for (std::string_view field : split(*lengths, ',')) {
    field = trim(field);
    // Python 2 marked long integers.
    if (field.ends_with('L')) field.remove_suffix(1);
    if (field.empty()) continue;
    const auto length = parse_number<std::int64_t>(field);
    if (!length) return std::nullopt;
    shape.push_back(*length);
  }
  return shape;
}

std::optional<std::string_view> take_header(ByteCursor& cursor) {
  const auto version = cursor.record<2>();
  if (!version) return std::nullopt;
  std::optional<std::uint32_t> length;
  if (version->get<std::uint8_t, 0>() == 1) {
    length = cursor.read<std::uint16_t>();
  } else {
    length = cursor.read<std::uint32_t>();
  }
  return length && *length <= kLongestHeader ? cursor.take(*length) : std::nullopt;
}

}  // namespace

NpyHeader read_npy_header(const TensorBytes& file) {
  ByteCursor cursor(file.view());
  if (cursor.take(kMagic.size()) != kMagic) throw file.error("is not a .npy file");
  const auto header = take_header(cursor);
  if (!header) throw file.error("has a .npy header that is cut short or claims an impossible length");
  // Half of a header is the blanks after its brace, which would be trimmed for each key.
  const std::string_view fields = header->substr(0, header->rfind('}'));
  auto code = enclosed(from_value_of(fields, "descr"), "'\"", "'\"");
  auto shape = parse_shape(from_value_of(fields, "shape"));
  const std::string_view order = from_value_of(fields, "fortran_order");
  const bool is_fortran = order.starts_with("True");
  if (!code || !shape || !(is_fortran || order.starts_with("False"))) {
    throw file.error("has a .npy header that does not describe an array of numbers");
  }
  const bool is_big_endian = code->starts_with('>');
  if (code->find_first_of("<>|=") == 0) code->remove_prefix(1);
  const DType dtype = dtype_of_code(*code);
  if (dtype == DType::unknown) {
    throw file.error(fmt::format("holds NumPy type '{:.16}', which is not a known type of number", *code));
  }
  return {dtype, *std::move(shape), cursor.offset(), is_fortran, is_big_endian};
}

Tensor read_npy(const TensorBytes& file) {
  auto [dtype, shape, offset, is_fortran, is_big_endian] = read_npy_header(file);
  if (is_fortran) std::ranges::reverse(shape);
  Tensor tensor(file.part(offset, file.view().size() - offset), dtype, shape);
  if (is_fortran) {
    std::vector<std::size_t> reversed;
    for (std::size_t axis = shape.size(); axis-- > 0;) reversed.push_back(axis);
    tensor = tensor.permuted(reversed);
  }
  return is_big_endian ? tensor.byte_swapped() : tensor;
}

Tensor read_tensor_file(const std::filesystem::path& path) {
  const TensorBytes file = TensorBytes::of_file(path);
  if (file.view().empty()) throw file.error("is empty");
  if (file.view().starts_with(kMagic)) return read_npy(file);
  if (file.view().starts_with("PK")) return read_pt(file);
  throw file.error("is neither a .npy file nor a .pt file in PyTorch's zip format");
}

std::string npy_header(DType dtype, const Shape& shape) {
  std::string fields = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   element_size(dtype) == 1 ? '|' : '<', code_of_dtype(dtype),
                                   fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  std::string header(kMagic);
  header += {1, 0};
  const std::size_t unpadded = header.size() + sizeof(std::uint16_t) + fields.size() + 1;
  fields.append((kHeaderAlignment - unpadded % kHeaderAlignment) % kHeaderAlignment, ' ') += '\n';
  header += {static_cast<char>(fields.size() & 0xFF), static_cast<char>(fields.size() >> 8)};
  return header + fields;
}

void write_npy(OutputSet& outputs, const std::filesystem::path& path, const Tensor& tensor) {
  const bool is_widened = code_of_dtype(tensor.dtype()).empty();
  const DType wide = tensor.dtype() == DType::complex32 ? DType::complex64 : DType::float32;
  const DType component = component_dtype(tensor.dtype());
  OutputFile file(outputs, path);
  file.write(npy_header(is_widened ? wide : tensor.dtype(), tensor.shape()));
  std::vector<float> numbers;
  for_row_major_parts(tensor, [&](std::string_view part) {
    if (!is_widened) return file.write(part);
    numbers.resize(part.size() / element_size(component));
    widen(component, part, numbers.data());
    file.write({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)});
  });
  file.close();
}

}  // namespace npuscope
