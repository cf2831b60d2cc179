#include <fmt/core.h>

#include <map>

#include "profile/analysis/device_work.h"
#include "profile/timeline/track_ids.h"
#include "profile/timeline/tracks.h"

namespace npuscope::profile::timeline {

namespace {

constexpr int kSortIndex = 16;

// Level 0 records nothing of a task but its time.
bool is_shown(const Profile& profile, const CollectiveTask& task) {
  return profile.level != 0 && task.plane != kNone && task.local_rank != kNone;
}

struct GroupTracks {
  std::uint32_t ops = kNone;
  std::map<std::uint32_t, std::uint32_t> planes;
};
// By device and group.
using Groups = std::map<std::pair<std::uint32_t, std::string_view>, GroupTracks>;

Groups::key_type group_of(const Profile& profile, const Collective& collective) {
  return {profile.ops[collective.op].device, profile.strings[collective.group]};
}

// A group's planes follow it.
Groups add_group_tracks(const Profile& profile, Timeline& timeline) {
  Groups groups;
  for (const Collective& collective : profile.collectives) {
    GroupTracks& group = groups[group_of(profile, collective)];
    for (const CollectiveTask& task : tasks_of(profile, collective)) {
      if (is_shown(profile, task)) group.planes[task.plane];
    }
  }
  std::int64_t next = 0;
  for (auto& [key, group] : groups) {
    const auto [device, name] = key;
    const std::uint32_t process = timeline.add(vendor_process(profile, "Communication", kSortIndex, device));
    const std::int64_t first = next++;
    group.ops = timeline.add(
        Track{process, first, name.empty() ? "Communication" : fmt::format("Group {} Communication", name)});
    for (auto& [plane, track] : group.planes) {
      track = timeline.add(Track{process, first + plane + 1, fmt::format("Plane {}", plane)});
      next = first + plane + 2;
    }
  }
  return groups;
}

Source op_source(const Profile& profile, const Groups& groups) {
  std::vector<std::uint32_t> tracks;
  tracks.reserve(profile.collectives.size());
  for (const Collective& collective : profile.collectives)
    tracks.push_back(groups.at(group_of(profile, collective)).ops);
  return {
      .row_count = profile.collectives.size(),
      .keys = {"rank_size", "connection_id", "model id", "data_type", "alg_type", "count", "relay", "retry"},
      .place =
          [&profile, tracks = std::move(tracks)](std::size_t row) {
            const Op& op = profile.ops[profile.collectives[row].op];
            return Place{tracks[row], op.start, op.duration};
          },
      .describe =
          [&profile](std::size_t row, Content& content) {
            const Collective& collective = profile.collectives[row];
            const Op& op = profile.ops[collective.op];
            content.name = profile.strings[profile.info(op).name];
            set_arguments(content, collective.group_size, connection_id(op.call), op.model,
                          text_or_absent(profile, collective.data_type),
                          text_or_absent(profile, collective.algorithm), collective.element_count,
                          collective.is_relayed ? "yes" : "no", collective.is_retried ? "yes" : "no");
          }};
}

Source task_source(const Profile& profile, const Groups& groups) {
  std::vector<std::uint32_t> tracks(profile.collective_tasks.size(), kNone);
  std::vector<std::uint32_t> models(tracks.size());
  for (const Collective& collective : profile.collectives) {
    const GroupTracks& group = groups.at(group_of(profile, collective));
    std::size_t row = collective.first_task;
    for (const CollectiveTask& task : tasks_of(profile, collective)) {
      if (is_shown(profile, task)) tracks[row] = group.planes.at(task.plane);
      models[row++] = profile.ops[collective.op].model;
    }
  }
  return {.row_count = profile.collective_tasks.size(),
          .keys = {"notify_id", "duration estimated(us)", "stream id", "task id", "context id", "task type",
                   "src rank", "dst rank", "transport type", "size(Byte)", "data type", "link type",
                   "bandwidth(GB/s)", "model id"},
          .place =
              [&profile, tracks = std::move(tracks)](std::size_t row) {
                return Place{tracks[row], profile.collective_tasks[row].start,
                             profile.collective_tasks[row].duration};
              },
          .describe =
              [&profile, models = std::move(models), bandwidths = transfer_bandwidths(profile)](
                  std::size_t row, Content& content) {
                const CollectiveTask& task = profile.collective_tasks[row];
                const StringPool& strings = profile.strings;
                content.name = strings[task.name];
                set_arguments(content, std::to_string(task.notify_id), task.estimated_us, task.stream,
                              task.task_id, task.context, content.name, task.local_rank, task.remote_rank,
                              strings[task.transport], task.bytes, strings[task.data_type],
                              strings[task.link], bandwidths[row], models[row]);
              }};
}

}  // namespace

void add_collectives(const Profile& profile, Timeline& timeline, CannEvents& events) {
  const Groups groups = add_group_tracks(profile, timeline);
  events.first_collective = timeline.add(op_source(profile, groups));
  timeline.add(task_source(profile, groups));
  EventId event = events.first_collective;
  for (const Collective& collective : profile.collectives)
    events.launched.push_back({event++, profile.ops[collective.op].call});
}

}  // namespace npuscope::profile::timeline
