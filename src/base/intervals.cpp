#include "base/intervals.h"

#include <algorithm>
#include <iterator>

namespace npuscope {

namespace {
constexpr auto kByStart = [](const Interval& left, const Interval& right) {
  return left.start < right.start;
};
}  // namespace

IntervalSet::IntervalSet(std::vector<Interval> intervals) : intervals_(std::move(intervals)) {
  if (!std::is_sorted(intervals_.begin(), intervals_.end(), kByStart)) {
    std::sort(intervals_.begin(), intervals_.end(), kByStart);
  }
  std::size_t kept = 0;
  for (const Interval next : intervals_) {
    if (next.length() <= 0) continue;
    if (kept > 0 && next.start <= intervals_[kept - 1].end) {
      intervals_[kept - 1].end = std::max(intervals_[kept - 1].end, next.end);
    } else {
      intervals_[kept++] = next;
    }
  }
  intervals_.resize(kept);
}

Nanos IntervalSet::total() const {
  Nanos sum = 0;
  for (const Interval& interval : intervals_) sum += interval.length();
  return sum;
}

Nanos IntervalSet::total(Interval window) const {
  Nanos sum = 0;
  for (auto next = std::ranges::upper_bound(intervals_, window.start, {}, &Interval::end);
       next != intervals_.end() && next->start < window.end; ++next) {
    sum += std::min(next->end, window.end) - std::max(next->start, window.start);
  }
  return sum;
}

IntervalSet IntervalSet::operator|(const IntervalSet& other) const {
  std::vector<Interval> both;
  both.reserve(intervals_.size() + other.intervals_.size());
  std::merge(intervals_.begin(), intervals_.end(), other.intervals_.begin(), other.intervals_.end(),
             std::back_inserter(both), kByStart);
  return IntervalSet(std::move(both));
}

IntervalSet IntervalSet::operator&(const IntervalSet& other) const { return *this - (*this - other); }

IntervalSet IntervalSet::operator-(const IntervalSet& other) const {
  IntervalSet rest;
  auto hole = other.intervals_.begin();
  for (Interval piece : intervals_) {
    while (hole != other.intervals_.end() && hole->start < piece.end) {
      if (hole->start > piece.start) rest.intervals_.push_back({piece.start, hole->start});
      piece.start = std::max(piece.start, hole->end);
      if (hole->end > piece.end) break;  // It reaches into the next piece.
      ++hole;
    }
    if (piece.length() > 0) rest.intervals_.push_back(piece);
  }
  return rest;
}

}  // namespace npuscope
