#pragma once

#include <string>
#include <vector>

#include "base/time.h"

namespace npuscope::profile {
struct Cluster;
}

namespace npuscope::profile::advice {

// A rank or a link that holds up the others.
struct Straggler {
  std::string evidence;
  // What it costs a step.
  Nanos delay = 0;
  // Of a rank: how much longer than its peers it computes.
  Nanos extra_computing = 0;
};

// Both by falling delay.
struct Stragglers {
  std::vector<Straggler> ranks;
  std::vector<Straggler> links;
};

Stragglers find_stragglers(const Cluster& cluster);

}  // namespace npuscope::profile::advice
