#include "profile/read/capture/captured_graphs.h"

#include <algorithm>
#include <tuple>

#include "profile/profile.h"

namespace npuscope::profile::capture {

namespace {

// At one instant, a stream's old graph is destroyed before its new one is made.
auto order_of(const CapturedStream& record) {
  return std::tuple(record.device, record.stream, record.time, !record.is_destroyed);
}

template <class Task>
std::tuple<std::uint32_t, std::uint32_t, std::uint32_t> key_of(const Task& task) {
  return {task.device, task.stream, task.task_id};
}

}  // namespace

CapturedGraphs::CapturedGraphs(HostRecords& records)
    : streams_(records.captured_streams), ops_(records.captured_ops) {
  std::ranges::stable_sort(records.captured_streams, {}, order_of);
  std::ranges::stable_sort(records.captured_ops, {},
                           [](const CapturedOp& op) { return std::pair(key_of(op), op.time); });
}

std::uint32_t CapturedGraphs::model_of(const TaskTrack& track) const {
  const auto after = std::ranges::upper_bound(
      streams_, std::tuple(track.device, track.stream, track.time, true), {}, order_of);
  if (after == streams_.begin()) return kNone;
  const CapturedStream& latest = after[-1];
  return latest.device == track.device && latest.stream == track.stream && !latest.is_destroyed ? latest.model
                                                                                                : kNone;
}

const CapturedOp* CapturedGraphs::op_of(const TaskTrack& track) const {
  const auto same_task = std::ranges::equal_range(ops_, key_of(track), {}, key_of<CapturedOp>);
  if (same_task.empty()) return nullptr;
  const auto later = std::ranges::lower_bound(same_task, track.time, {}, &CapturedOp::time);
  if (later == same_task.begin()) return &*later;
  const bool is_earlier_nearer =
      later == same_task.end() || track.time - later[-1].time < later->time - track.time;
  return is_earlier_nearer ? &later[-1] : &*later;
}

}  // namespace npuscope::profile::capture
