#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"

// Spells numbers for every text writer. Each function returns the end of what it wrote.
namespace npuscope {

inline constexpr std::size_t kLongestNumber = 40;

char* write_integer(char* out, std::int64_t number);
// Exact, with three decimals.
char* write_microseconds(char* out, Nanos ns);
// Rounded to at most `decimals` (0 to 6) places, else the shortest exact form; "1.0" rather than "1".
// What is not finite is "nan", "inf" or "-inf".
char* write_real(char* out, double number, std::optional<int> decimals);

}  // namespace npuscope
