#include "profile/read/capture/task_pairing.h"

#include "base/hash_map.h"
#include "base/large_vector.h"
#include "profile/read/capture/task_ids.h"

namespace npuscope::profile::capture {

namespace {

constexpr Nanos kStillOpen = std::numeric_limits<Nanos>::min();
// A stream runs one task at a time, though a start may be logged just before the end that precedes it.
constexpr std::uint32_t kMostStartsInBetween = 4;
constexpr std::size_t kStreams = 1 << 16;

using TaskKey = unsigned __int128;

struct TaskKeyHash {
  std::size_t operator()(TaskKey key) const {
    return Hash()(static_cast<std::uint64_t>(key) +
                  static_cast<std::uint64_t>(key >> 64) * Hash::kMultiplier);
  }
};

TaskKey key_of(const TaskEdge& edge) {
  return TaskKey{edge.context} << 64 | std::uint64_t{edge.thread} << 48 | std::uint64_t{edge.stream} << 32 |
         edge.task_id;
}

struct OpenTask {
  std::uint32_t index = 0;
  // How many tasks its stream had started, itself included.
  std::uint32_t turn = 0;
};

}  // namespace

PairedTasks pair_edges(std::vector<TaskEdge> edges, bool is_damaged) {
  if (edges.empty()) return {};
  sort_nearly_sorted(std::span(edges), &TaskEdge::time);
  PairedTasks result;
  auto& tasks = result.tasks;
  reserve_large(tasks, edges.size() / 2 + 1);
  tsl::robin_map<TaskKey, OpenTask, TaskKeyHash> open;
  // An end that is logged ahead of a start at the same instant.
  tsl::robin_map<TaskKey, Nanos, TaskKeyHash> early_ends;
  std::vector<std::uint32_t> turns(kStreams);

  for (const TaskEdge& edge : edges) {
    const TaskKey key = key_of(edge);
    std::uint32_t& turn = turns[edge.stream];
    if (!edge.is_end) {
      turn += edge.context == kNone ? 1 : 0;
      tasks.push_back({.start = edge.time,
                       .end = kStillOpen,
                       .task_id = edge.task_id,
                       .context = edge.context,
                       .stream = edge.stream,
                       .type = edge.type});
      if (const auto early = early_ends.find(key); early != early_ends.end() && early->second == edge.time) {
        tasks.back().end = edge.time;
        early_ends.erase(early);
      } else if (!open.insert_or_assign(key, OpenTask{static_cast<std::uint32_t>(tasks.size() - 1), turn})
                      .second) {
        ++result.orphans;
      }
    } else if (const auto found = open.find(key); found != open.end()) {
      if (is_damaged && turn - found->second.turn > kMostStartsInBetween && edge.stream != kUnknownStream) {
        result.orphans += 2;
      } else {
        tasks[found->second.index].end = edge.time;
      }
      open.erase(found);
    } else if (turn > 0) {
      // Before a stream's first start, an end belongs to a task that began before the capture.
      result.orphans += early_ends.insert_or_assign(key, edge.time).second ? 0 : 1;
    }
  }
  result.orphans += early_ends.size();
  for (const auto& [key, task] : open) {
    const std::uint16_t stream = tasks[task.index].stream;
    const bool is_last = stream == kUnknownStream || turns[stream] - task.turn <= 1;
    ++(is_last ? result.unfinished : result.orphans);
  }
  std::erase_if(tasks, [](const DeviceTask& task) { return task.end == kStillOpen; });
  return result;
}

}  // namespace npuscope::profile::capture
