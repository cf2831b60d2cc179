#pragma once

#include <vector>

#include "base/intervals.h"
#include "profile/profile.h"

namespace npuscope::profile {

// How a stretch of a device's time divides: computing + exposed + free = span.
struct TimeSplit {
  Nanos span = 0;
  Nanos computing = 0;
  Nanos communication = 0;
  // Communication that no computing hides.
  Nanos exposed = 0;
  Nanos free = 0;
};

// When a device computed, communicated and stood idle.
struct Overlap {
  std::uint32_t device = 0;
  Interval span;
  IntervalSet computing;
  IntervalSet communication;
  IntervalSet exposed;
  IntervalSet free;

  TimeSplit split() const { return split(span); }
  // Of the part of the span inside `window`, such as a step.
  TimeSplit split(Interval window) const;
};

// True for a collective, and for the kernels that carry one out.
bool is_communication(const Profile& profile, const OpInfo& info);

// One for each device that ran anything, by id.
std::vector<Overlap> overlap_by_device(const Profile& profile);

}  // namespace npuscope::profile
