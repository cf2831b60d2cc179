#pragma once

#include <vector>

#include "profile/read/capture/device_log.h"
#include "profile/read/capture/host_tasks.h"

namespace npuscope::profile::capture {

struct MatchCounts {
  // Kernels that the host launched and the device never logged.
  std::uint64_t kernels_not_run = 0;
  // Restarts of a stream's task ids that only one side logged.
  std::uint64_t lost_flips = 0;
  // Sub-tasks that stay in the batch before their task's, and so find no launch.
  std::uint64_t held_back = 0;
};

// Gives each of a device's tasks its batch and its launch. Task ids restart, so a task is known by its
// batch: the number of flips before it. Where the two sides' flips disagree, time decides instead.
MatchCounts match_tasks(const HostTasks& host, bool host_is_damaged, DeviceLog& device);

}  // namespace npuscope::profile::capture
