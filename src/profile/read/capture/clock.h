#pragma once

#include <cmath>
#include <cstdint>
#include <optional>

#include "base/time.h"

namespace npuscope::profile::capture {

using Ticks = std::uint64_t;

// Turns a host's or a device's counter into wall-clock time.
class Clock {
 public:
  Clock() = default;
  Clock(Ticks anchor_ticks, Nanos anchor_time, double megahertz)
      : anchor_ticks_(anchor_ticks), anchor_time_(anchor_time), nanos_per_tick_(1000 / megahertz) {}

  Nanos anchor_time() const { return anchor_time_; }

  // A reading further than a year from the capture can only be garbage.
  bool is_possible(Ticks ticks) const { return std::abs(since_anchor(ticks)) < kYear; }
  // Only for a reading that is possible.
  Nanos time(Ticks ticks) const {
    const double nanos = since_anchor(ticks);
    return anchor_time_ + static_cast<Nanos>(nanos + std::copysign(0.5, nanos));
  }
  std::optional<Nanos> checked_time(Ticks ticks) const {
    return is_possible(ticks) ? std::optional(time(ticks)) : std::nullopt;
  }

 private:
  static constexpr double kYear = 366 * 86'400e9;

  double since_anchor(Ticks ticks) const {
    return static_cast<double>(static_cast<std::int64_t>(ticks - anchor_ticks_)) * nanos_per_tick_;
  }

  Ticks anchor_ticks_ = 0;
  Nanos anchor_time_ = 0;
  double nanos_per_tick_ = 1;
};

}  // namespace npuscope::profile::capture
