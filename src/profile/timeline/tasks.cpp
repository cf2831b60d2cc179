#include <fmt/core.h>

#include "profile/analysis/device_work.h"
#include "profile/timeline/track_ids.h"
#include "profile/timeline/tracks.h"

namespace npuscope::profile::timeline {

namespace {

// The keys after those that every task has.
constexpr std::size_t kSize = 7, kBandwidth = 8, kOperation = 9, kCopyStream = 10, kCopyStart = 11,
                      kCopyEnd = 12;

void describe_copy(const Task& task, const Copy& copy, Content& content) {
  if (!copy.bytes) return;
  const auto bytes = static_cast<double>(*copy.bytes);
  content.arguments[kSize] = static_cast<std::int64_t>(*copy.bytes);
  content.arguments[kBandwidth] = task.duration > 0 ? bytes / static_cast<double>(task.duration) : 0;
  content.arguments[kOperation] =
      copy.direction < kCopyDirections.size() ? kCopyDirections[copy.direction] : "other";
}

void describe_task(const Profile& profile, const Task& task, Content& content) {
  if (is_scheduler_copy(profile, task)) {
    content.name = profile.strings[task.kernel_name];
    set_arguments(content, Cell(), profile.strings[task.type], Cell(), task.task_id);
    content.arguments[kCopyStream] = std::int64_t{task.stream};
    content.arguments[kCopyStart] = detail::to_cell(time_text(task.start), content.store);
    content.arguments[kCopyEnd] = detail::to_cell(time_text(task.end()), content.store);
    return;
  }
  StringId name = task.type;
  StringId type = task.copy == kNone ? task.type : profile.copies[task.copy].engine;
  if (task.info != kNone) {
    const OpInfo& info = profile.op_infos[task.info];
    name = info.name;
    if (info.core != StringId::none) type = info.core;
  }
  content.name = text_or_absent(profile, name);
  set_arguments(content, task.model, text_or_absent(profile, type), task.stream, task.task_id, task.batch,
                task.context, connection_id(task.call));
  if (task.copy != kNone) describe_copy(task, profile.copies[task.copy], content);
}

// Several physical streams may make one logical stream.
std::vector<std::uint32_t> stream_tracks(const Profile& profile, Timeline& timeline) {
  TrackIds ids;
  std::vector<std::uint32_t> tracks;
  tracks.reserve(profile.tasks.size());
  for (const Task& task : profile.tasks) {
    const auto logical = profile.logical_streams.find(task.stream);
    const std::uint32_t stream = logical == profile.logical_streams.end() ? task.stream : logical->second;
    ids.ensure(timeline, task.device, stream, [&] {
      return Track{timeline.add(hardware_process(profile, task.device)), stream,
                   stream == kNone ? "Stream N/A" : fmt::format("Stream {}", stream)};
    });
    tracks.push_back(task.has_subtasks ? kNone : ids(task.device, stream));
  }
  return tracks;
}

}  // namespace

Process hardware_process(const Profile& profile, std::uint32_t device) {
  constexpr int kSortIndex = 14;
  return vendor_process(profile, profile.is_gpu ? "GPU" : "Ascend Hardware", kSortIndex, device);
}

void add_tasks(const Profile& profile, Timeline& timeline, CannEvents& events) {
  events.first_task = timeline.add(Source{
      .row_count = profile.tasks.size(),
      .keys = {"Model Id", "Task Type", "Physic Stream Id", "Task Id", "Batch Id", "Subtask Id",
               "connection_id", "size(B)", "bandwidth(GB/s)", "operation", "Stream Id", "Start Time",
               "End Time"},
      .place =
          [&profile, tracks = stream_tracks(profile, timeline)](std::size_t row) {
            return Place{tracks[row], profile.tasks[row].start, profile.tasks[row].duration};
          },
      .describe = [&profile](std::size_t row,
                             Content& content) { describe_task(profile, profile.tasks[row], content); }});
  for (std::uint32_t row = 0; row < profile.tasks.size(); ++row) {
    const Task& task = profile.tasks[row];
    const bool is_launched = task.info != kNone || task.copy != kNone ||
                             (task.call != kNone && is_event_call(profile, profile.calls[task.call]));
    if (is_launched && !task.has_subtasks) events.launched.push_back({events.first_task + row, task.call});
  }
}

void add_dpu_tasks(const Profile& profile, Timeline& timeline) {
  TrackIds tracks;
  for (const DpuTask& task : profile.dpu_tasks) {
    tracks.ensure(timeline, task.device, task.stream, [&] {
      return Track{timeline.add(vendor_process(profile, "CANN", kSortIndexOfDpus, task.device)), task.stream,
                   fmt::format("Stream {}", task.stream)};
    });
  }
  timeline.add(Source{.row_count = profile.dpu_tasks.size(),
                      .keys = {"Thread Id", "Physic Stream Id", "Task Id", "Task Type"},
                      .place =
                          [&profile, tracks = std::move(tracks)](std::size_t row) {
                            const DpuTask& task = profile.dpu_tasks[row];
                            return Place{tracks(task.device, task.stream), task.start, task.duration};
                          },
                      .describe =
                          [&profile](std::size_t row, Content& content) {
                            const DpuTask& task = profile.dpu_tasks[row];
                            content.name = text_or_absent(profile, task.name);
                            set_arguments(content, task.thread, task.stream, task.task_id,
                                          profile.strings[task.type]);
                          }});
}

}  // namespace npuscope::profile::timeline
