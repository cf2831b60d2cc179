#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace npuscope::profile::capture {

// Where a chip logs the start and end of its tasks.
enum class TaskLog : std::uint8_t { task_states, hwts, stars, stars_v6 };

// Which event numbers and metric sets its cores have.
enum class CounterFamily : std::uint8_t {
  ascend310,
  ascend910a,
  ascend310p,
  ascend310b,
  ascend910b,
  ascend950
};

// All that differs between chips. To add one, add a row in chip.cpp.
struct Chip {
  int platform_version = 0;
  std::string_view name;
  TaskLog log = TaskLog::stars;
  CounterFamily counters = CounterFamily::ascend910b;
  // By number.
  std::span<const std::string_view> task_types;
  // With a recent driver, it logs a flip whenever a stream's task ids restart.
  bool logs_flips = true;
  // AI CPU tasks are missing from its task log, and are timed by their changes of state.
  bool times_ai_cpu_by_state = false;
  // The vendor's Python engine writes its tables, and follows conventions of its own: api_statistic names
  // a device and counts calls from before the capture began, and task_time lists the copies of ts_track.
  bool has_python_tables = true;

  bool has_contexts() const { return log == TaskLog::stars || log == TaskLog::stars_v6; }
  // Task ids have 32 bits and are unique on the device, whose records name no stream.
  bool has_unique_task_ids() const { return log == TaskLog::stars_v6; }
  // Cube and vector cores are counted apart.
  bool has_two_sides() const {
    return counters == CounterFamily::ascend910b || counters == CounterFamily::ascend950;
  }
};

// Null for a version that we do not know.
const Chip* find_chip(std::int64_t platform_version);

}  // namespace npuscope::profile::capture
