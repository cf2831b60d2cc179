#pragma once

#include "base/table.h"
#include "profile/analysis/cluster/slow_links.h"
#include "profile/analysis/cluster/slow_ranks.h"
#include "profile/analysis/cluster/totals.h"

// The tables of `cluster`. None refers to the cluster once it is made.
namespace npuscope::api {

Table slow_ranks_table(std::vector<profile::SlowRank> ranks);
Table slow_links_table(std::vector<profile::SlowLink> links);
Table rank_times_table(const std::vector<profile::ClusterStepTime>& times);
Table stage_times_table(const std::vector<profile::ClusterStepTime>& times);
Table groups_table(const profile::Cluster& cluster);
Table communication_table(const std::vector<profile::RankTotal>& totals);
Table bandwidths_table(const std::vector<profile::RankTotal>& totals);
Table links_table(const profile::Cluster& cluster);
// One row for each role of group, over all ranks.
Table roles_table(const profile::Cluster& cluster, const std::vector<profile::RankTotal>& totals);

}  // namespace npuscope::api
