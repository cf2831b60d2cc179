#include "profile/timeline/layout.h"

#include <numeric>
#include <queue>
#include <utility>

#include "base/parallel.h"

namespace npuscope::profile::timeline {

namespace {

constexpr std::size_t kRowsInATask = 1 << 16;
// Past this, as with thousands of allocations that are alive at once, a slice takes a free lane or a new one
// rather than a place inside another.
constexpr std::size_t kLanesTried = 16;

// Each event's track, or kNone.
std::vector<std::uint32_t> choose_events(const Timeline& timeline, const Cut& cut) {
  std::vector<std::uint32_t> tracks(timeline.event_count());
  for (const Source& source : timeline.sources) {
    parallel_ranges(source.row_count, kRowsInATask, [&](std::size_t row, std::size_t end) {
      for (; row < end; ++row) {
        const Place place = source.place(row);
        const bool is_kept =
            place.track != kNone &&
            cut.keeps(place, timeline.processes[timeline.tracks[place.track].process].device.has_value());
        tracks[source.first + row] = is_kept ? place.track : kNone;
      }
    });
  }
  return tracks;
}

// Finds each slice of a track, in order of start, a lane in which it nests.
class Nesting {
 public:
  std::uint32_t add(Nanos start, Nanos end) {
    for (std::uint32_t lane = 0; lane < std::min(open_ends_.size(), kLanesTried); ++lane) {
      std::vector<Nanos>& open = open_ends_[lane];
      while (!open.empty() && open.back() <= start) open.pop_back();
      if (!open.empty() && open.back() < end) continue;
      open.push_back(end);
      return lane;
    }
    if (open_ends_.size() < kLanesTried) {
      open_ends_.push_back({end});
      return open_ends_.size() - 1;
    }
    std::uint32_t lane = kLanesTried + far_lanes_.size();
    if (!far_lanes_.empty() && far_lanes_.top().first <= start) {
      lane = far_lanes_.top().second;
      far_lanes_.pop();
    }
    far_lanes_.emplace(end, lane);
    return lane;
  }

 private:
  using BusyLane = std::pair<Nanos, std::uint32_t>;
  std::vector<std::vector<Nanos>> open_ends_;
  std::priority_queue<BusyLane, std::vector<BusyLane>, std::greater<>> far_lanes_;
};

struct Slice {
  Nanos start = 0;
  Nanos end = 0;
  EventId id = 0;
  std::uint32_t spill = 0;
};

// An enclosing slice comes first.
bool comes_before(const Slice& left, const Slice& right) {
  return std::pair(left.start, right.end) < std::pair(right.start, left.end);
}

Slice slice_of(const Timeline& timeline, EventId event) {
  const Place place = timeline.place_of(event);
  return {place.start, place.start + std::max<Nanos>(0, place.duration), event};
}

// As a rule a track is in order and nests, and this finds that out without memory.
bool is_one_lane(const Timeline& timeline, std::span<const EventId> events, bool may_overlap) {
  Nesting nesting;
  Slice last = slice_of(timeline, events.front());
  return std::ranges::all_of(events, [&](EventId event) {
    const Slice slice = slice_of(timeline, event);
    return !comes_before(slice, std::exchange(last, slice)) &&
           (may_overlap || nesting.add(slice.start, slice.end) == 0);
  });
}

std::vector<Lane> split_lane(const Timeline& timeline, Lane whole, std::span<EventId> events,
                             bool may_overlap) {
  if (is_one_lane(timeline, events, may_overlap)) return {whole};
  std::vector<Slice> slices;
  slices.reserve(events.size());
  for (const EventId event : events) slices.push_back(slice_of(timeline, event));
  if (!std::ranges::is_sorted(slices, comes_before)) std::ranges::stable_sort(slices, comes_before);

  Nesting nesting;
  std::vector<Lane> lanes;
  for (Slice& slice : slices) {
    if (!may_overlap) slice.spill = nesting.add(slice.start, slice.end);
    if (slice.spill == lanes.size()) lanes.push_back({whole.track, slice.spill, whole.is_counter});
    ++lanes[slice.spill].end;
  }
  std::size_t next = whole.begin;
  for (Lane& lane : lanes) lane.begin = lane.end = std::exchange(next, next + lane.end);
  for (const Slice& slice : slices) events[lanes[slice.spill].end++ - whole.begin] = slice.id;
  return lanes;
}

}  // namespace

Layout::Layout(const Timeline& timeline, const Cut& cut, bool is_vendor_form) : timeline_(timeline) {
  const std::vector<std::uint32_t> tracks = choose_events(timeline, cut);
  parallel_invoke({[&] { gather(tracks); }, [&] { link_arrows(tracks, is_vendor_form); }});
  std::vector<std::vector<Lane>> split(lanes_.size());
  parallel_for(lanes_.size(), [&](std::size_t index) {
    const Lane& lane = lanes_[index];
    split[index] = split_lane(timeline, lane, std::span(order_).subspan(lane.begin, lane.end - lane.begin),
                              is_vendor_form || lane.is_counter);
  });
  lanes_.clear();
  for (const std::vector<Lane>& lanes : split) lanes_.insert(lanes_.end(), lanes.begin(), lanes.end());
}

void Layout::gather(const std::vector<std::uint32_t>& tracks) {
  std::vector<std::size_t> places(timeline_.tracks.size());
  for (const std::uint32_t track : tracks) {
    if (track != kNone) ++places[track];
  }
  std::size_t total = 0;
  for (std::uint32_t track = 0; track < places.size(); ++track) {
    const std::size_t count = std::exchange(places[track], total);
    if (count > 0) lanes_.push_back({.track = track, .begin = total, .end = total + count});
    total += count;
  }
  order_.resize(total);
  for (EventId event = 0; event < tracks.size(); ++event) {
    if (tracks[event] != kNone) order_[places[tracks[event]]++] = event;
  }
  for (Lane& lane : lanes_) lane.is_counter = first_source(lane).is_counter;
}

void Layout::link_arrows(const std::vector<std::uint32_t>& tracks, bool is_vendor_form) {
  const auto for_each_end = [&](auto visit) {
    for (std::uint32_t index = 0; index < timeline_.arrows.size(); ++index) {
      const Arrow& arrow = timeline_.arrows[index];
      const bool has_start = arrow.from != kNone && tracks[arrow.from] != kNone;
      const bool has_end = arrow.to != kNone && tracks[arrow.to] != kNone;
      if (has_start && (has_end || is_vendor_form)) visit(arrow.from, ArrowEnd{index, true});
      if (has_end && (has_start || is_vendor_form)) visit(arrow.to, ArrowEnd{index, false});
    }
  };
  // Each count is kept two places on, so that filling moves it to where it belongs.
  first_ends_.resize(tracks.size() + 2);
  for_each_end([&](EventId event, ArrowEnd end) {
    ++first_ends_[event + 2];
    arrow_count_ += end.is_start;
  });
  std::partial_sum(first_ends_.begin(), first_ends_.end(), first_ends_.begin());
  ends_.resize(first_ends_.back());
  for_each_end([&](EventId event, ArrowEnd end) { ends_[first_ends_[event + 1]++] = end; });
}

std::vector<std::uint32_t> Layout::processes() const {
  std::vector<std::uint32_t> shown;
  for (const Lane& lane : lanes_) {
    const std::uint32_t process = timeline_.tracks[lane.track].process;
    if (std::ranges::count(shown, process) == 0) shown.push_back(process);
  }
  std::ranges::stable_sort(shown, {}, [&](std::uint32_t index) {
    return std::pair(timeline_.processes[index].device, timeline_.processes[index].sort_index);
  });
  return shown;
}

std::optional<Interval> span_of(const Timeline& timeline) {
  std::optional<Interval> span;
  for (const Source& source : timeline.sources) {
    for (std::size_t row = 0; row < source.row_count; ++row) {
      const Place place = source.place(row);
      if (place.track != kNone) widen(span, {place.start, place.start + place.duration});
    }
  }
  return span;
}

}  // namespace npuscope::profile::timeline
