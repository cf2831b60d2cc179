#pragma once

#include <optional>
#include <vector>

#include "profile/profile.h"

// What the device did for each of the framework's operators.
namespace npuscope::profile {

struct DeviceWork {
  std::uint32_t kernels = 0;
  // Kernels, collectives, copies and waits for events, summed.
  Nanos time = 0;
  Nanos cube_time = 0;
  // From the first start to the last end. Absent if nothing ran.
  std::optional<Interval> span;

  DeviceWork& operator+=(const DeviceWork& more);
};

struct OperatorTimes {
  // In `host_events`.
  std::uint32_t event = 0;
  // On the host, outside the operators that it called.
  Nanos host_self = 0;
  // What it launched itself, and together with the operators that it called.
  DeviceWork self;
  DeviceWork total;
};

// Nothing for a kernel that carries out a collective which has a row of its own.
DeviceWork work_of(const Profile& profile, const Op& op);

// By start. What autograd's threads do counts as called by the operator that waits for them.
std::vector<OperatorTimes> operator_times(const Profile& profile);

}  // namespace npuscope::profile
