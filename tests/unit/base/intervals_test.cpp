#include "base/intervals.h"

#include <bitset>

#include "property.h"

namespace npuscope {
namespace {

using Pairs = std::vector<std::pair<std::uint8_t, std::uint8_t>>;
using Moments = std::bitset<300>;

IntervalSet set_of(const Pairs& pairs) {
  std::vector<Interval> intervals;
  for (const auto& [start, length] : pairs) intervals.push_back({start, start + length % 16});
  return IntervalSet(intervals);
}

Moments moments_of(const IntervalSet& set) {
  Moments moments;
  for (const Interval& interval : set.intervals()) {
    for (Nanos time = interval.start; time < interval.end; ++time) moments.set(time);
  }
  RC_ASSERT(set.total() == static_cast<Nanos>(moments.count()));
  return moments;
}

PROPERTY(Intervals, AgreeWithSetsOfMoments, const Pairs& first, const Pairs& second) {
  const IntervalSet left = set_of(first);
  const IntervalSet right = set_of(second);
  RC_ASSERT(moments_of(left | right) == (moments_of(left) | moments_of(right)));
  RC_ASSERT(moments_of(left & right) == (moments_of(left) & moments_of(right)));
  RC_ASSERT(moments_of(left - right) == (moments_of(left) & ~moments_of(right)));
}

TEST(Intervals, TouchingOnesMerge) {
  EXPECT_EQ(IntervalSet({{5, 9}, {0, 5}, {20, 20}}).intervals(), std::vector({Interval{0, 9}}));
}

}  // namespace
}  // namespace npuscope
