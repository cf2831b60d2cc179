#pragma once

#include <vector>

#include "profile/read/capture/scheduler_log.h"
#include "profile/read/capture/side.h"
#include "profile/read/capture/task_pairing.h"

namespace npuscope::profile::capture {

// The type of the tasks in the log of a chip that does not tell their types.
inline constexpr std::uint16_t kUnnamedTaskType = 0xFFFF;

// What a device ran and when, before the host's records give it names.
struct DeviceLog {
  const Side* side = nullptr;
  SchedulerLog scheduler;
  // Both by start.
  std::vector<DeviceTask> tasks;
  std::vector<DeviceTask> copies;
  std::uint64_t unfinished_tasks = 0;
  Losses losses;
};

// The series that holds a chip's task times.
std::string_view task_series(const Chip& chip);

DeviceLog read_device_log(const Side& device, IdPacking packing);

}  // namespace npuscope::profile::capture
