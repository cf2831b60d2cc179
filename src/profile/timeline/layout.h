#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "profile/timeline/cut.h"
#include "profile/timeline/timeline.h"

namespace npuscope::profile::timeline {

// A row of a viewer: the events of a track, or some of them.
struct Lane {
  std::uint32_t track = 0;
  // 0, except for the further lanes of a track whose slices overlap without nesting.
  std::uint32_t spill = 0;
  bool is_counter = false;
  // Its events' positions in the layout.
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct ArrowEnd {
  // In `Timeline::arrows`.
  std::uint32_t arrow : 31;
  std::uint32_t is_start : 1;
};

// One event, as a writer gets it.
struct Event {
  EventId id = 0;
  std::uint32_t lane = 0;
  // In `Timeline::sources`.
  std::uint32_t source = 0;
  Place place;
  Content content;
};

// The events that a file gets, lane by lane and by start.
class Layout {
 public:
  // As the vendor has it: one lane for each track, and arrows that may lack an end.
  explicit Layout(const Timeline& timeline) : Layout(timeline, {}, true) {}
  // For viewers, which drop or misplace slices that do not nest.
  Layout(const Timeline& timeline, const Cut& cut) : Layout(timeline, cut, false) {}

  const Timeline& timeline() const { return timeline_; }
  // By track. None is empty.
  const std::vector<Lane>& lanes() const { return lanes_; }
  // The processes that have lanes, in the order of their display.
  std::vector<std::uint32_t> processes() const;
  const Source& first_source(const Lane& lane) const { return timeline_.source_of(order_[lane.begin]); }
  std::size_t event_count() const { return order_.size(); }
  std::size_t arrow_count() const { return arrow_count_; }
  std::span<const ArrowEnd> arrows_at(EventId event) const {
    return std::span(ends_).subspan(first_ends_[event], first_ends_[event + 1] - first_ends_[event]);
  }

  std::size_t piece_count() const { return (order_.size() + kEventsInAPiece - 1) / kEventsInAPiece; }
  // Calls `visit(event)`. The events' text lasts until it returns for the last of them.
  template <class Visit>
  void for_piece(std::size_t piece, Visit visit) const {
    const std::size_t begin = piece * kEventsInAPiece;
    Event event;
    event.lane = std::ranges::upper_bound(lanes_, begin, {}, &Lane::end) - lanes_.begin();
    const Source* source = timeline_.sources.data();
    for (std::size_t next = begin; next < std::min(begin + kEventsInAPiece, order_.size()); ++next) {
      if (next == lanes_[event.lane].end) ++event.lane;
      event.id = order_[next];
      if (event.id - source->first >= source->row_count) source = &timeline_.source_of(event.id);
      event.source = source - timeline_.sources.data();
      event.place = source->place(event.id - source->first);
      event.place.duration = std::max<Nanos>(0, event.place.duration);
      std::fill_n(event.content.arguments.begin(), source->keys.size(), Missing());
      source->describe(event.id - source->first, event.content);
      visit(event);
    }
  }

 private:
  static constexpr std::size_t kEventsInAPiece = 4096;

  Layout(const Timeline& timeline, const Cut& cut, bool is_vendor_form);
  void gather(const std::vector<std::uint32_t>& tracks);
  void link_arrows(const std::vector<std::uint32_t>& tracks, bool is_vendor_form);

  const Timeline& timeline_;
  std::vector<EventId> order_;
  std::vector<Lane> lanes_;
  std::vector<std::uint32_t> first_ends_;
  std::vector<ArrowEnd> ends_;
  std::size_t arrow_count_ = 0;
};

// From the first start to the last end. Nothing if there are no events.
std::optional<Interval> span_of(const Timeline& timeline);

}  // namespace npuscope::profile::timeline
