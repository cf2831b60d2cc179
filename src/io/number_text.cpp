#include "io/number_text.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace npuscope {

namespace {

char* write_unsigned(char* out, std::uint64_t number) {
  if (number >= 10) return fmt::format_to(out, FMT_COMPILE("{}"), number);
  *out = static_cast<char>('0' + number);
  return out + 1;
}

// Writes `scaled / Scale` with all its decimals. A constant scale spares the divisions.
template <std::uint64_t Scale>
char* write_fixed(char* out, std::uint64_t scaled) {
  out = write_unsigned(out, scaled / Scale);
  *out++ = '.';
  auto fraction = static_cast<std::uint32_t>(scaled % Scale);
#pragma GCC unroll 9
  for (std::uint32_t place = Scale / 10; place > 0; place /= 10) {
    *out++ = static_cast<char>('0' + fraction / place);
    fraction %= place;
  }
  return out;
}

char* write_shortest(char* out, double number) {
  char* end = fmt::format_to(out, FMT_COMPILE("{}"), number);
  const bool looks_whole = std::all_of(out, end, [](char c) { return c == '-' || (c >= '0' && c <= '9'); });
  return looks_whole ? std::copy_n(".0", 2, end) : end;
}

template <std::uint64_t Scale>
char* write_rounded(char* out, double number) {
  const double scaled = std::abs(number) * Scale;
  if (!(scaled < 0x1p52)) return write_shortest(out, number);
  // Adding 2^52 leaves no bits for a fraction, which rounds to nearest without a library call.
  const auto rounded = static_cast<std::int64_t>(scaled + 0x1p52 - 0x1p52);
  if (rounded == 0) return std::copy_n("0.0", 3, out);
  if (number < 0) *out++ = '-';
  out = write_fixed<Scale>(out, rounded);
  if constexpr (Scale == 1) return out - 1;
  while (out[-1] == '0' && out[-2] != '.') --out;
  return out;
}

constexpr std::array kRoundedWriters = {
    write_rounded<1>,      write_rounded<10>,      write_rounded<100>,      write_rounded<1000>,
    write_rounded<10'000>, write_rounded<100'000>, write_rounded<1'000'000>};

// Writes the sign, and returns the magnitude.
std::uint64_t take_sign(char*& out, std::int64_t number) {
  if (number >= 0) return number;
  *out++ = '-';
  return -static_cast<std::uint64_t>(number);
}

}  // namespace

char* write_integer(char* out, std::int64_t number) {
  const std::uint64_t magnitude = take_sign(out, number);
  return write_unsigned(out, magnitude);
}

char* write_microseconds(char* out, Nanos ns) {
  const std::uint64_t magnitude = take_sign(out, ns);
  return write_fixed<1000>(out, magnitude);
}

char* write_real(char* out, double number, std::optional<int> decimals) {
  if (std::isnan(number)) return std::copy_n("nan", 3, out);
  if (!decimals) return write_shortest(out, number);
  return kRoundedWriters.at(*decimals)(out, number);
}

}  // namespace npuscope
