#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"

namespace npuscope::profile {

// Where one device's step went: a row of step_trace_time.
struct StepTime {
  // Absent when the run marked no steps.
  std::optional<std::uint32_t> step;
  std::uint32_t device = 0;
  Nanos computing = 0;
  Nanos communication = 0;
  // The part of `communication` during which nothing computes.
  Nanos exposed_communication = 0;
  Nanos free = 0;
  // The vendor's bubble: the time in operators named hcom_receive.
  Nanos receiving = 0;
  // The step's length on the device, less `receiving`.
  Nanos stage = 0;
  // From the step's start on the host to its first operator on the device.
  std::optional<Nanos> preparing;

  Nanos overlapped() const { return communication - exposed_communication; }
  Nanos total() const { return computing + exposed_communication + free; }
};

}  // namespace npuscope::profile
