#pragma once

#include <cstdint>
#include <vector>

#include "profile/read/capture/host_tasks.h"
#include "profile/read/capture/side.h"
#include "profile/read/capture/task_ids.h"
#include "profile/read/capture/task_pairing.h"

// The records of a device's task scheduler, in ts_track.
namespace npuscope::profile::capture {

struct StepPoint {
  Nanos time = 0;
  std::uint64_t iteration = 0;
  std::uint32_t model = 0;
  std::uint16_t stream = 0;
  std::uint16_t point = 0;
};

// A block count that was chosen on the device.
struct BlockChoice {
  Nanos time = 0;
  TaskId id;
  std::uint32_t block_word = 0;
};

// The Ascend 310 logs each state that a task passes through.
struct TaskState {
  static constexpr std::uint16_t kWaiting = 1;
  static constexpr std::uint16_t kRunning = 2;
  static constexpr std::uint16_t kComplete = 3;
  static constexpr std::uint16_t kPending = 4;

  Nanos time = 0;
  std::uint16_t stream = 0;
  std::uint16_t task_id = 0;
  std::uint16_t type = 0;
  std::uint16_t state = 0;
};

struct SchedulerLog {
  std::vector<Flip> flips;
  std::vector<StepPoint> step_points;
  std::vector<BlockChoice> block_choices;
  std::vector<TaskState> task_states;
  std::vector<TaskEdge> ai_cpu_edges;
  std::vector<TaskEdge> copy_edges;
};

inline constexpr std::string_view kSchedulerSeries = "ts_track.data";

SchedulerLog read_scheduler_log(const Side& device, IdPacking packing, Losses& losses);

}  // namespace npuscope::profile::capture
