#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "profile/analysis/chosen_steps.h"

namespace npuscope::profile {

// The ways in which a step's cost is broken down, in the order in which they are reported.
enum class Aspect : std::uint8_t {
  parts,
  op_kinds,
  op_types,
  shapes,
  framework_ops,
  communication,
  communication_waits,
  groups,
  host_calls,
  memory,
  allocations,
};

struct Tally {
  double calls = 0;
  // Nanoseconds, or for memory bytes.
  double amount = 0;
};

// By a name and, for shapes, the inputs.
using Breakdown = std::map<std::pair<std::string, std::string>, Tally>;

// What a mean step cost one rank. Small, and independent of its profile.
struct StepCosts {
  std::uint32_t rank = 0;
  std::size_t steps = 0;
  bool is_gpu = false;
  // In nanoseconds. The first three add up to the step, less its pause.
  double computing = 0;
  double exposed_communication = 0;
  double free = 0;
  double hidden_communication = 0;
  // From a step's last operator to the next one's first, if any step has a next.
  std::optional<double> pause;
  // Only those that the profile records.
  std::map<Aspect, Breakdown> breakdowns;
};

StepCosts step_costs(const ChosenSteps& steps);

}  // namespace npuscope::profile
