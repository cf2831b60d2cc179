#pragma once

#include "base/table.h"
#include "profile/read/capture/device_log.h"

namespace npuscope::profile::capture {

// The Ascend 310's own form of task_time: one row for all runs of a task, with the time spent in each state.
Table task_queue_table(const std::vector<DeviceLog>& devices, const Profile& profile);

}  // namespace npuscope::profile::capture
