#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"

namespace npuscope {

// The year 2096. Two times below it can be added or subtracted without overflow.
inline constexpr Nanos kLatestTime = 4'000'000'000'000'000'000;

// The number that all of `text` spells, such as "-12.5" or "1.7e+15", times ten to the `decimals`,
// rounded to the nearest. No double is involved. Nothing if the result's size passes `kLatestTime`.
std::optional<std::int64_t> parse_scaled(std::string_view text, int decimals);

// Epoch microseconds with three decimals have more digits than a double holds.
inline std::optional<Nanos> parse_microseconds(std::string_view text) { return parse_scaled(text, 3); }

}  // namespace npuscope
