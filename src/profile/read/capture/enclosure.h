#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profile/profile.h"
#include "profile/read/capture/host_records.h"

namespace npuscope::profile::capture {

// Finds the calls of one thread and level that enclose a time: begin < time <= end.
// Times must not decrease from one question to the next; a copy of an unused one starts afresh.
class Enclosure {
 public:
  // `level` holds indexes into `calls`, by begin.
  Enclosure(std::span<const ApiCall> calls, std::span<const std::uint32_t> level)
      : calls_(calls), level_(level) {}

  // Both give a position in `level`, or kNone.
  std::uint32_t innermost(Ticks time) {
    for (; next_ < level_.size() && call(next_).time < time; ++next_) {
      close_before(call(next_).time);
      open_.push_back(next_);
    }
    close_before(time);
    return open_.empty() ? kNone : open_.back();
  }

  std::uint32_t outermost(Ticks time) {
    if (innermost(time) == kNone) return kNone;
    while (call(oldest_).end < time) ++oldest_;
    return oldest_;
  }

  const ApiCall& call(std::uint32_t position) const { return calls_[level_[position]]; }
  std::uint32_t index_in_calls(std::uint32_t position) const { return level_[position]; }

 private:
  void close_before(Ticks time) {
    while (!open_.empty() && call(open_.back()).end < time) open_.pop_back();
  }

  std::span<const ApiCall> calls_;
  std::span<const std::uint32_t> level_;
  std::uint32_t next_ = 0;
  std::uint32_t oldest_ = 0;
  std::vector<std::uint32_t> open_;
};

}  // namespace npuscope::profile::capture
