#pragma once

#include <optional>
#include <string_view>

#include "io/decimal_text.h"
#include "profile/profile.h"

// What the readers of exported profiles share: the model's limits, spellings and order.
namespace npuscope::profile {

// More than a day. Anything longer is damage, and would overflow sums.
inline constexpr Nanos kLongestDuration = 100'000'000'000'000;

// A petabyte, likewise.
inline constexpr double kMostBytes = 1e15;

inline bool is_possible_span(std::optional<Nanos> start, std::optional<Nanos> duration) {
  return start && duration && *start >= 0 && *start <= kLatestTime && *duration >= 0 &&
         *duration <= kLongestDuration;
}

// `kNone` for what is absent or out of range.
inline std::uint32_t to_id(std::optional<std::int64_t> number) {
  return number && *number >= 0 && *number < kNone ? static_cast<std::uint32_t>(*number) : kNone;
}
inline std::optional<std::uint32_t> to_optional_id(std::optional<std::int64_t> number) {
  return to_id(number) == kNone ? std::nullopt : std::optional(to_id(number));
}

// Takes the vendor's quotes off, and "N/A" for no text.
StringId intern_field(StringPool& strings, std::string_view text);
// Also gives communication its one name.
StringId intern_core(StringPool& strings, std::string_view core, std::string_view op_name);

Counter exported_counter(const std::string& name, decltype(Counter::value) value);

// Orders the operators, with their counters, launches and collectives, and derives from them what is still
// unknown of devices, steps and the profiling level.
void finish_ops(Profile& profile);

}  // namespace npuscope::profile
