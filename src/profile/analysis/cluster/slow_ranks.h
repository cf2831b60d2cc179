#pragma once

#include <vector>

#include "profile/analysis/cluster/cluster.h"

namespace npuscope::profile {

// Times are per step.
struct SlowRank {
  std::uint32_t rank = 0;
  std::optional<std::uint32_t> stage;
  // How long its peers wait for it, less what it waited for others itself.
  double cost_ms = 0;
  // Of the collectives that it shares with ranks of its role.
  std::size_t collectives = 0;
  std::size_t last_arrivals = 0;
  // Beyond the median of its role.
  double extra_computing_ms = 0;
  double extra_free_ms = 0;
};

struct RankVerdicts {
  // The costliest first.
  std::vector<SlowRank> slow;
  // The ranks that share a collective with another of their role. Nothing can be said of the rest.
  std::size_t judged = 0;
};

// A collective ends for all at once, so the rank that spends the least time in it arrived last. That needs
// no common clock. Only ranks of one role are compared, since pipeline stages differ by design.
RankVerdicts find_slow_ranks(const Cluster& cluster);

}  // namespace npuscope::profile
