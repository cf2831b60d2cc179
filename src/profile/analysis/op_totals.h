#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "profile/profile.h"

namespace npuscope::profile {

struct DurationTotals {
  std::int64_t count = 0;
  Nanos total = 0;
  Nanos shortest = std::numeric_limits<Nanos>::max();
  Nanos longest = 0;

  void add(Nanos duration) {
    ++count;
    // Only garbage could reach the limit, but it must not wrap.
    if (__builtin_add_overflow(total, duration, &total)) total = std::numeric_limits<Nanos>::max();
    shortest = std::min(shortest, duration);
    longest = std::max(longest, duration);
  }
  double mean_us() const { return to_us(total) / static_cast<double>(count); }
};

// The runs of one type of operator on one kind of core of one device.
struct TypeTotals {
  std::uint32_t device = 0;
  StringId type{};
  StringId core{};
  DurationTotals durations;
  // Of the device's time in all the operators that were counted.
  double percent = 0;
};

enum class OpSelection : std::uint8_t { compute, collectives };

// Longest total first. Operators without a type count in the percentages, and are listed under their name
// if `name_the_untyped` is set.
std::vector<TypeTotals> totals_by_type(const Profile& profile, OpSelection selection,
                                       bool name_the_untyped = false);

}  // namespace npuscope::profile
