#pragma once

#include <vector>

#include "profile/analysis/cluster/cluster.h"

namespace npuscope::profile {

inline constexpr std::string_view kTotalName = "Total Op Info";

// All that one rank did in one group and step.
struct RankTotal {
  const ClusterGroup* group = nullptr;
  const RankSummary* rank = nullptr;
  std::size_t op_count = 0;
  // Named `kTotalName`, with the step, and no start.
  CommunicationOp sum;
};

// By rank.
std::vector<RankTotal> totals_of(const Cluster& cluster, const ClusterGroup& group, StepId step);
// By group, step and rank.
std::vector<RankTotal> totals_of(const Cluster& cluster);

// A row of the cluster's step times: one rank's, or the largest of each time among a stage's ranks.
struct ClusterStepTime {
  StepTime time;
  // The largest of a difference is not the difference of the largest, so these are kept apart.
  Nanos overlapped = 0;
  Nanos exposed_without_receiving = 0;
  std::optional<std::uint32_t> stage;
  std::vector<std::uint32_t> ranks;
  bool is_stage = false;
};

// The ranks' rows, then the stages' if there are several stages.
std::vector<ClusterStepTime> cluster_step_times(const Cluster& cluster);

}  // namespace npuscope::profile
