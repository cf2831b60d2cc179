#include <algorithm>
#include <array>
#include <map>

#include "profile/read/capture/sampling/sample_table.h"
#include "profile/read/capture/sampling/sampling.h"

namespace npuscope::profile::capture {

namespace {

using std::int32_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;

struct Range {
  Interval span;
  std::array<char, 256> bytes{};
  // A long message comes in numbered segments.
  std::map<uint16_t, std::string> segments;
};

std::vector<Range> read_ranges(const Sampling& sampling, const Side& host) {
  std::vector<Range> ranges;
  std::map<uint64_t, std::size_t> by_mark;
  sampling.read<256>(host, "additional.msproftx", kHostFraming<256>, "msprof_tx", [&](Record<256> record) {
    const auto start = host.clock.checked_time(record.get<uint64_t, 64>());
    if (!start) return false;
    const bool is_extended = record.get<uint16_t, 24>() == 1;
    const std::size_t index =
        is_extended ? by_mark.try_emplace(record.get<uint64_t, 80>(), ranges.size()).first->second
                    : ranges.size();
    if (index == ranges.size()) {
      // A marker may have no end.
      const Nanos end =
          std::max(*start, host.clock.checked_time(record.get<uint64_t, 72>()).value_or(*start));
      ranges.push_back({{*start, end}, record.get<decltype(Range::bytes), 0>()});
    }
    ranges[index].segments[record.get<uint16_t, 26>()] = until_nul(record.bytes<100>());
    return true;
  });
  std::ranges::stable_sort(ranges, {}, [](const Range& range) { return range.span.start; });
  return ranges;
}

// A range that names a stream puts a point on it at each end, with the range's number.
std::map<uint64_t, Interval> device_spans(std::span<const DeviceLog> logs) {
  constexpr uint16_t kMarkPoint = 11;
  std::map<uint64_t, Interval> spans;
  for (const DeviceLog& log : logs) {
    for (const StepPoint& point : log.scheduler.step_points) {
      if (point.point != kMarkPoint) continue;
      Interval& span = spans.try_emplace(point.iteration, Interval{point.time, point.time}).first->second;
      span = {std::min(span.start, point.time), std::max(span.end, point.time)};
    }
  }
  return spans;
}

}  // namespace

void read_user_ranges(const Sampling& sampling) {
  if (!sampling.sides.host) return;
  constexpr std::array<std::string_view, 5> kKinds = {"marker", "push/pop", "start/end", "marker_ex", ""};
  SampleTable table("msprof_tx", "The marks and ranges that the program recorded",
                    {{"pid", "The process"},
                     {"tid", "The thread"},
                     {"category", "The user's category"},
                     {"event_type", "A marker or a kind of range"},
                     {"payload_type", "The type of its payload"},
                     {"payload_value", "Its payload"},
                     {"Start_time(us)", "When it began on the host"},
                     {"End_time(us)", "When it ended"},
                     {"message_type", "The type of its message"},
                     {"message", "Its text"},
                     {"domain", "The user's domain"},
                     {"Device Start_time(us)", "When its stream reached its start"},
                     {"Device End_time(us)", "When its stream reached its end"},
                     {"Duration(us)", "How long it lasted"}});
  const std::map<uint64_t, Interval> on_device = device_spans(sampling.logs);
  for (const Range& range : read_ranges(sampling, *sampling.sides.host)) {
    const Record<256> record(range.bytes.data());
    const bool is_extended = record.get<uint16_t, 24>() == 1;
    const auto if_plain = [&](auto value) { return is_extended ? std::nullopt : std::optional(value); };
    const auto if_extended = [&](auto value) { return is_extended ? std::optional(value) : std::nullopt; };
    const auto span = is_extended ? on_device.find(record.get<uint64_t, 80>()) : on_device.end();
    const auto device_time = [&](Nanos Interval::* edge) {
      return span == on_device.end() ? std::nullopt : std::optional(Timestamp{span->second.*edge});
    };
    std::string message;
    for (const auto& [number, text] : range.segments) message += text;
    table.add(
        std::nullopt, record.get<uint32_t, 36>(), record.get<uint32_t, 40>(),
        if_plain(record.get<uint32_t, 44>()),
        kKinds[std::min<std::size_t>(record.get<uint32_t, 48>(), kKinds.size() - 1)],
        if_plain(record.get<int32_t, 52>()), if_plain(record.get<uint64_t, 56>()),
        Timestamp{range.span.start}, Timestamp{range.span.end}, if_plain(record.get<int32_t, 96>()), message,
        if_extended(sampling.profile.strings[sampling.names->of_optional_hash(record.get<uint64_t, 88>())]),
        device_time(&Interval::start), device_time(&Interval::end), Duration{range.span.length()});
  }
  table.finish(sampling.profile.side_tables);
}

}  // namespace npuscope::profile::capture
