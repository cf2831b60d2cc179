#include <fmt/core.h>

#include <memory>

#include "profile/call_level.h"
#include "profile/timeline/track_ids.h"
#include "profile/timeline/tracks.h"

namespace npuscope::profile::timeline {

namespace {

constexpr int kSortIndex = 7;

std::string_view family_name(const Call& call, std::string_view otherwise) {
  constexpr auto kFamilies =
      std::to_array<std::string_view>({"", "ACL_OP", "ACL_MODEL", "ACL_RTS", "ACL_OTHERS", "ACL_NN",
                                       "ACL_ASCENDC", "HOST_HCCL", "", "ACL_DVPP", "ACL_GRAPH", "ACL_ATB"});
  return call.family < kFamilies.size() && !kFamilies[call.family].empty() ? kFamilies[call.family]
                                                                           : otherwise;
}

std::uint64_t title_key(const Call& call) {
  return std::uint64_t{call.level} << 32 | static_cast<std::uint32_t>(api_name(call));
}

Source call_source(const Profile& profile, Timeline& timeline) {
  const std::uint32_t process = timeline.add(vendor_process(profile, "CANN", kSortIndex));
  TrackIds tracks;
  HashMap<std::uint64_t, std::string> titles;
  for (const Call& call : profile.calls) {
    tracks.ensure(timeline, 0, call.thread,
                  [&] { return Track{process, call.thread, fmt::format("Thread {}", call.thread)}; });
    std::string& title = titles[title_key(call)];
    if (title.empty())
      title = fmt::format("{}@{}", call_level(call.level).prefix, profile.strings[api_name(call)]);
  }
  return {.row_count = profile.calls.size(),
          .keys = {"Thread Id", "Mode", "level", "id", "item_id", "connection_id"},
          .place =
              [&profile, tracks = std::move(tracks)](std::size_t row) {
                const Call& call = profile.calls[row];
                return Place{call.is_early ? kNone : tracks(0, call.thread), call.start, call.duration};
              },
          .describe =
              [&profile, titles = std::move(titles)](std::size_t row, Content& content) {
                const Call& call = profile.calls[row];
                const std::string_view name = profile.strings[call.name];
                content.name = titles.at(title_key(call));
                set_arguments(content, call.thread, family_name(call, name), call_level(call.level).name,
                              call.level == kAclLevel ? name : "0",
                              profile.strings.get(call.item).value_or("0"), row);
              }};
}

}  // namespace

bool is_event_call(const Profile& profile, const Call& call) {
  const std::string_view name = profile.strings[call.name];
  return name == "aclrtRecordEvent" || name == "aclrtStreamWaitEvent";
}

void add_calls(const Profile& profile, Timeline& timeline, CannEvents& events) {
  events.first_call = timeline.add(call_source(profile, timeline));
  const std::uint32_t kind = timeline.add(FlowKind{"HostToDevice"});
  const auto add_arrow = [&](std::uint32_t call, EventId to) {
    timeline.arrows.push_back(
        {call == kNone ? kNone : events.first_call + call, to, std::uint64_t{call} << 32, kind});
  };
  timeline.arrows.reserve(timeline.arrows.size() + events.launched.size());
  std::vector<bool> has_arrow(profile.calls.size());
  for (const LaunchedEvent& launched : events.launched) {
    add_arrow(launched.call, launched.event);
    if (launched.call != kNone) has_arrow[launched.call] = true;
  }
  for (std::uint32_t row = 0; row < profile.calls.size(); ++row) {
    const Call& call = profile.calls[row];
    if (!has_arrow[row] && (call.level == kNodeLevel || is_event_call(profile, call))) add_arrow(row, kNone);
  }
}

}  // namespace npuscope::profile::timeline
