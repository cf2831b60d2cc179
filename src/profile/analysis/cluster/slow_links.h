#pragma once

#include <string>
#include <vector>

#include "profile/analysis/cluster/cluster.h"

namespace npuscope::profile {

struct SlowLink {
  std::uint32_t source = 0;
  // Absent when only the sum of the rank's links is known.
  std::optional<std::uint32_t> target;
  std::string transport;
  // Of the groups in which it is slow.
  std::string role;
  // What it moved in them, and the time that its peers would have taken.
  Traffic traffic;
  double expected_ms = 0;
  // The difference, per step.
  double cost_ms = 0;
};

// Compares links of one transport that move about as much in groups of one role. The costliest come first.
std::vector<SlowLink> find_slow_links(const Cluster& cluster);

}  // namespace npuscope::profile
