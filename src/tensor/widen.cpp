#include "tensor/widen.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>

#include "tensor/kernels.h"

namespace npuscope {

namespace {

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr unsigned kSignBit = 0x80;

float small_float(unsigned byte, int fraction_bits, int bias) {
  const int exponent = static_cast<int>(byte & ~kSignBit) >> fraction_bits;
  const unsigned implicit_one = 1U << fraction_bits;
  const unsigned significand = byte % implicit_one + (exponent == 0 ? 0 : implicit_one);
  const float magnitude =
      std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - bias - fraction_bits);
  return (byte & kSignBit) != 0 ? -magnitude : magnitude;
}

float byte_value(DType dtype, unsigned byte) {
  const unsigned magnitude = byte & ~kSignBit;
  switch (dtype) {
    case DType::boolean:
      return byte != 0 ? 1 : 0;
    case DType::int8:
      return static_cast<std::int8_t>(byte);
    case DType::float8_e4m3fn:
      return magnitude == 0x7F ? kNan : small_float(byte, 3, 7);
    case DType::float8_e4m3fnuz:
      return byte == kSignBit ? kNan : small_float(byte, 3, 8);
    case DType::float8_e5m2:
      if (magnitude == 0x7C) return byte == magnitude ? kInfinity : -kInfinity;
      return magnitude > 0x7C ? kNan : small_float(byte, 2, 15);
    case DType::float8_e5m2fnuz:
      return byte == kSignBit ? kNan : small_float(byte, 2, 16);
    case DType::float8_e8m0:
      return byte == 0xFF ? kNan : std::ldexp(1.0F, static_cast<int>(byte) - 127);
    default:
      return static_cast<float>(byte);
  }
}

using ByteValues = std::array<float, 256>;

const ByteValues& byte_values(DType dtype) {
  static const auto tables = [] {
    std::array<ByteValues, static_cast<std::size_t>(DType::float8_e8m0) + 1> all{};
    for (std::size_t type = 0; type < all.size(); ++type) {
      for (unsigned byte = 0; byte < all[type].size(); ++byte) {
        all[type][byte] = byte_value(static_cast<DType>(type), byte);
      }
    }
    return all;
  }();
  return tables[static_cast<std::size_t>(dtype)];
}

template <class Stored, class Number>
void convert(std::string_view elements, Number* out) {
  for (std::size_t index = 0; index < elements.size() / sizeof(Stored); ++index) {
    Stored stored;
    std::memcpy(&stored, &elements[index * sizeof(Stored)], sizeof(Stored));
    out[index] = static_cast<Number>(stored);
  }
}

// For types that take two steps: widens to `Step` in batches, and hands each batch to `finish`.
template <class Step, class Finish>
void widen_through(DType dtype, std::string_view elements, Finish finish) {
  std::array<Step, 512> batch;
  const std::size_t size = element_size(dtype);
  for (std::size_t offset = 0; offset < elements.size(); offset += batch.size() * size) {
    const std::string_view part = elements.substr(offset, batch.size() * size);
    widen(dtype, part, batch.data());
    finish(std::span(batch.data(), part.size() / size));
  }
}

}  // namespace

bool fits_float32(DType dtype) { return dtype == DType::float32 || element_size(dtype) <= 2; }

void widen(DType dtype, std::string_view elements, float* out) {
  switch (dtype) {
    case DType::float32:
      elements.copy(reinterpret_cast<char*>(out), elements.size());
      return;
    case DType::float16:
      return best_kernels().widen_float16(elements, out);
    case DType::bfloat16:
      return best_kernels().widen_bfloat16(elements, out);
    case DType::int16:
      return convert<std::int16_t>(elements, out);
    case DType::uint16:
      return convert<std::uint16_t>(elements, out);
    default:
      const ByteValues& values = byte_values(dtype);
      for (const char byte : elements) *out++ = values[static_cast<unsigned char>(byte)];
  }
}

void widen(DType dtype, std::string_view elements, double* out) {
  switch (dtype) {
    case DType::float64:
      elements.copy(reinterpret_cast<char*>(out), elements.size());
      return;
    case DType::int32:
      return convert<std::int32_t>(elements, out);
    case DType::uint32:
      return convert<std::uint32_t>(elements, out);
    case DType::int64:
      return convert<std::int64_t>(elements, out);
    case DType::uint64:
      return convert<std::uint64_t>(elements, out);
    case DType::complex32:
    case DType::complex64:
    case DType::complex128:
      return widen_through<double>(component_dtype(dtype), elements, [&](std::span<double> parts) {
        for (std::size_t real = 0; real < parts.size(); real += 2)
          *out++ = std::hypot(parts[real], parts[real + 1]);
      });
    default:
      return widen_through<float>(dtype, elements,
                                  [&](std::span<float> batch) { out = std::ranges::copy(batch, out).out; });
  }
}

}  // namespace npuscope
