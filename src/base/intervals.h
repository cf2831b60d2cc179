#pragma once

#include <vector>

#include "base/time.h"

namespace npuscope {

struct Interval {
  Nanos start = 0;
  Nanos end = 0;

  Nanos length() const { return end - start; }
  bool operator==(const Interval&) const = default;
};

// A set of times: sorted intervals that neither overlap nor touch.
class IntervalSet {
 public:
  IntervalSet() = default;
  // The union of any intervals, in any order.
  explicit IntervalSet(std::vector<Interval> intervals);

  const std::vector<Interval>& intervals() const { return intervals_; }
  Nanos total() const;
  // Of the part inside `window`.
  Nanos total(Interval window) const;

  IntervalSet operator|(const IntervalSet& other) const;
  IntervalSet operator&(const IntervalSet& other) const;
  IntervalSet operator-(const IntervalSet& other) const;

 private:
  std::vector<Interval> intervals_;
};

}  // namespace npuscope
