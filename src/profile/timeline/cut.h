#pragma once

#include <algorithm>
#include <optional>

#include "profile/timeline/timeline.h"

namespace npuscope::profile::timeline {

// The part of a timeline that is wanted. Slices are kept whole.
struct Cut {
  // Keeps what reaches into it.
  std::optional<Interval> window;
  // These keep what starts inside. The host runs ahead of the devices, so a step has a span on each.
  std::optional<Interval> step_on_host;
  std::optional<Interval> step_on_device;

  bool keeps(const Place& place, bool is_on_device) const {
    const std::optional<Interval>& step = is_on_device ? step_on_device : step_on_host;
    if (step && (place.start < step->start || place.start >= step->end)) return false;
    return !window || (place.start <= window->end && place.start + place.duration >= window->start);
  }
};

// For a step that the profile has.
Cut cut_to_step(const Profile& profile, std::uint32_t step);

inline void widen(std::optional<Interval>& span, Interval more) {
  span = span ? Interval{std::min(span->start, more.start), std::max(span->end, more.end)} : more;
}

}  // namespace npuscope::profile::timeline
