#pragma once

#include <cstdint>

namespace npuscope {

// Every time in the program is whole nanoseconds; a point in time counts from the Unix epoch.
using Nanos = std::int64_t;

// As table cells, both are shown as exact microseconds.
struct Duration {
  Nanos ns = 0;
};
struct Timestamp {
  Nanos ns = 0;
};

constexpr double to_us(Nanos ns) { return static_cast<double>(ns) / 1e3; }
constexpr double to_ms(Nanos ns) { return static_cast<double>(ns) / 1e6; }

}  // namespace npuscope
