#include "io/decimal_text.h"

#include <algorithm>

#include "base/text.h"

namespace npuscope {

namespace {

constexpr std::uint64_t kLargest = kLatestTime;
// Below this, another digit still fits.
constexpr std::uint64_t kRoomForADigit = 1'000'000'000'000'000'000;

std::optional<std::uint64_t> shifted(std::uint64_t digits, std::int64_t places) {
  for (; places > 0 && digits != 0; --places) {
    if (digits > kLargest / 10) return std::nullopt;
    digits *= 10;
  }
  for (; places < 0 && digits != 0; ++places) digits = (digits + (places == -1 ? 5 : 0)) / 10;
  return digits <= kLargest ? std::optional(digits) : std::nullopt;
}

}  // namespace

std::optional<std::int64_t> parse_scaled(std::string_view text, int decimals) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);

  std::uint64_t digits = 0;
  std::int64_t places = decimals;
  std::size_t next = 0;
  for (; next < text.size() && is_digit(text[next]); ++next) {
    if (digits < kRoomForADigit) {
      digits = digits * 10 + (text[next] - '0');
    } else {
      ++places;
    }
  }
  const bool has_point = next < text.size() && text[next] == '.';
  if (has_point) {
    for (++next; next < text.size() && is_digit(text[next]); ++next) {
      if (digits >= kRoomForADigit) continue;
      digits = digits * 10 + (text[next] - '0');
      --places;
    }
  }
  if (next == (has_point ? 1U : 0U)) return std::nullopt;

  if (next < text.size()) {
    if (text[next] != 'e' && text[next] != 'E') return std::nullopt;
    text.remove_prefix(next + 1);
    const auto exponent = parse_number<std::int16_t>(text.substr(text.starts_with('+') ? 1 : 0));
    if (!exponent) return std::nullopt;
    places += *exponent;
  }
  const auto size = shifted(digits, places);
  if (!size) return std::nullopt;
  return is_negative ? -static_cast<std::int64_t>(*size) : static_cast<std::int64_t>(*size);
}

}  // namespace npuscope
