#include "report/profile/timeline.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hash_map.h"

namespace npuscope::report {

namespace {

using profile::OpKind;
using profile::Profile;

constexpr std::size_t kMostLanes = 120;
constexpr std::size_t kHostDepths = 3;
// Above any real run's length, and far from overflow.
constexpr Nanos kCoarsest = Nanos{1} << 56;

// In the order of the legend in web/views/timeline.js.
enum class Colour : std::uint8_t { matmul, communication, attention, movement, norm, other, host };

struct Slice {
  Nanos start = 0;
  Nanos duration = 0;
  StringId name{};
  StringId shapes{};
  std::uint32_t count = 1;
  Colour colour = Colour::host;
};

struct Lane {
  std::string name;
  std::vector<Slice> slices;
};

Colour colour_of(const profile::OpClass& op) {
  if (op.is_communication()) return Colour::communication;
  if (op.is_matmul() || op.kind == OpKind::convolution) return Colour::matmul;
  if (op.kind == OpKind::attention || op.kind == OpKind::softmax) return Colour::attention;
  if (op.kind == OpKind::cast || op.kind == OpKind::layout || op.kind == OpKind::copy)
    return Colour::movement;
  return op.kind == OpKind::norm || op.kind == OpKind::activation ? Colour::norm : Colour::other;
}

void add_streams(const Profile& profile, const profile::OpClasses& classes, std::vector<Lane>& lanes) {
  std::map<std::tuple<std::uint32_t, bool, std::uint32_t>, std::vector<Slice>> streams;
  for (const profile::Op& op : profile.ops) {
    const profile::OpInfo& info = profile.info(op);
    streams[{op.device, classes[op].is_communication(), op.stream}].push_back(
        {op.start, op.duration, info.name, info.inputs.shapes, 1, colour_of(classes[op])});
  }
  for (auto& [key, slices] : streams) {
    const auto [device, communicates, stream] = key;
    lanes.push_back({fmt::format("Device {} {}{}", device, communicates ? "communication" : "compute",
                                 stream == profile::kNone ? "" : fmt::format(" {}", stream)),
                     std::move(slices)});
  }
}

// A lane for each of a thread's outer levels of nesting.
template <class Event>
void add_threads(const std::vector<Event>& events, std::string_view source, Interval window,
                 std::vector<Lane>& lanes) {
  std::map<std::pair<std::uint32_t, std::size_t>, std::vector<Slice>> levels;
  std::map<std::uint32_t, std::vector<Nanos>> open_ends;
  for (const Event& event : events) {
    if (event.end() < window.start || event.start > window.end) continue;
    std::vector<Nanos>& ends = open_ends[event.thread];
    while (!ends.empty() && ends.back() <= event.start) ends.pop_back();
    if (ends.size() < kHostDepths)
      levels[{event.thread, ends.size()}].push_back({event.start, event.duration, event.name});
    ends.push_back(event.end());
  }
  for (auto& [key, slices] : levels) {
    lanes.push_back(
        {key.second == 0 ? fmt::format("{} thread {}", source, key.first) : "", std::move(slices)});
  }
}

// A merged slice is named after its longest member.
void merge(std::vector<Slice>& slices, Nanos resolution) {
  std::size_t kept = 0;
  Nanos longest = 0;
  for (const Slice slice : slices) {
    Slice* const last = kept == 0 ? nullptr : &slices[kept - 1];
    const Nanos length =
        last == nullptr ? 0 : std::max(last->duration, slice.start + slice.duration - last->start);
    if (last == nullptr || length > resolution) {
      slices[kept++] = slice;
      longest = slice.duration;
      continue;
    }
    const Slice& named = slice.duration > longest ? slice : *last;
    longest = std::max(longest, slice.duration);
    *last = {last->start, length, named.name, named.shapes, last->count + slice.count, named.colour};
  }
  slices.resize(kept);
}

// Returns the resolution, or 0 if nothing had to be merged.
Nanos coarsen(std::vector<Lane>& lanes, std::size_t most_slices) {
  constexpr Nanos kFinest = 1000;
  for (Nanos resolution = 0;;) {
    std::size_t count = 0;
    for (const Lane& lane : lanes) count += lane.slices.size();
    if (count <= most_slices || resolution > kCoarsest) return resolution;
    resolution = std::max(kFinest, 2 * resolution);
    for (Lane& lane : lanes) merge(lane.slices, resolution);
  }
}

// Numbers the texts that slices use, which may be few of the profile's.
class Texts {
 public:
  explicit Texts(const StringPool& strings) : strings_(strings) {}
  StringId renumber(StringId id) {
    const auto [found, is_new] = numbers_.try_emplace(id, static_cast<StringId>(texts_.size()));
    if (is_new) texts_.emplace_back(strings_[id]);
    return found->second;
  }
  Table table() const {
    return TableOf<std::string>("texts", "What slices refer to", texts_)
        .add({"text"}, [](const std::string& text) { return std::string_view(text); })
        .table();
  }

 private:
  const StringPool& strings_;
  HashMap<StringId, StringId> numbers_;
  std::vector<std::string> texts_;
};

Table slice_table(std::vector<Slice> slices, Nanos origin, Texts& texts) {
  // Differences compress far better than times.
  for (Slice& slice : slices) {
    slice.start -= std::exchange(origin, slice.start);
    slice.name = texts.renumber(slice.name);
    slice.shapes = texts.renumber(slice.shapes);
  }
  return TableOf<Slice>("slices", "What ran, in order", std::move(slices))
      .add({"after", "Since the start of the slice before", "ns"}, &Slice::start)
      .add({"duration", "Its length", "ns"}, &Slice::duration)
      .add({"name", "In the texts"},
           [](const Slice& slice) { return static_cast<std::uint32_t>(slice.name); })
      .add({"shapes", "In the texts"},
           [](const Slice& slice) { return static_cast<std::uint32_t>(slice.shapes); })
      .add({"count", "The events merged into it"}, &Slice::count)
      .add({"colour", "Its place in the legend"},
           [](const Slice& slice) { return static_cast<int>(slice.colour); })
      .table();
}

}  // namespace

Value timeline_lanes(const Profile& profile, const profile::OpClasses& classes, Nanos origin,
                     std::size_t most_slices) {
  // The host runs ahead of the device. What it did long before is set-up, and would squeeze the rest.
  Interval window{origin, origin};
  for (const profile::Op& op : profile.ops) window.end = std::max(window.end, op.end());
  window.start -= window.length() / 4;

  std::vector<Lane> lanes;
  add_streams(profile, classes, lanes);
  add_threads(profile.host_events, "Framework", window, lanes);
  add_threads(profile.calls, "CANN", window, lanes);
  const std::size_t all_lanes = lanes.size();
  lanes.resize(std::min(all_lanes, kMostLanes));
  const Nanos resolution = coarsen(lanes, most_slices);

  Texts texts(profile.strings);
  Value::Array facts;
  for (Lane& lane : lanes) {
    facts.emplace_back(
        Value::Object{{"name", lane.name}, {"slices", slice_table(std::move(lane.slices), origin, texts)}});
  }
  return Value::Object{{"lanes", std::move(facts)},         {"texts", texts.table()},
                       {"start_ns", window.start - origin}, {"end_ns", window.end - origin},
                       {"resolution_ns", resolution},       {"lanes_left_out", all_lanes - lanes.size()}};
}

}  // namespace npuscope::report
