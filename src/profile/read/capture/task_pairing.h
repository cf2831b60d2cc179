#pragma once

#include <cstdint>
#include <vector>

#include "profile/profile.h"

namespace npuscope::profile::capture {

// The start or the end of a task, as a device logged it.
struct TaskEdge {
  Nanos time = 0;
  std::uint32_t task_id = 0;
  std::uint32_t context = kNone;
  std::uint16_t stream = 0;
  // Sub-tasks of one context may run on several threads at once.
  std::uint16_t thread = 0;
  std::uint16_t type = 0;
  bool is_end = false;
};

struct DeviceTask {
  Nanos start = 0;
  Nanos end = 0;
  std::uint32_t task_id = 0;
  std::uint32_t context = kNone;
  std::uint32_t batch = 0;
  // In `HostTasks::tasks`.
  std::uint32_t host = kNone;
  std::uint16_t stream = 0;
  // The number of a task type, or with a context of a sub-task type.
  std::uint16_t type = 0;
};

struct PairedTasks {
  // By start.
  std::vector<DeviceTask> tasks;
  // Still running when the log of their stream ends.
  std::uint64_t unfinished = 0;
  // Edges whose partner is missing from the middle of the log.
  std::uint64_t orphans = 0;
};

// Pairs each end with the nearest earlier start of its task. In a damaged log the two must also be close
// on their stream, lest the halves of two runs of one id make one enormous task.
PairedTasks pair_edges(std::vector<TaskEdge> edges, bool is_damaged);

}  // namespace npuscope::profile::capture
