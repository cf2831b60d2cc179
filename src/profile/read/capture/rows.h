#pragma once

#include <vector>

#include "profile/read/capture/device_log.h"
#include "profile/read/capture/host_tasks.h"

namespace npuscope::profile::capture {

// Appends a device's tasks and its operators other than collectives, once the tasks are matched.
void add_tasks_and_ops(const DeviceLog& device, const HostTasks& host, const HostRecords& records,
                       Profile& profile);

// Kernels that ran with no record of their launch.
struct UnlaunchedKernels {
  // On a stream before its first known launch: queued, or captured in a graph, before the capture began.
  std::uint64_t early = 0;
  std::uint64_t later = 0;
};
UnlaunchedKernels count_unlaunched_kernels(const DeviceLog& device);

}  // namespace npuscope::profile::capture
