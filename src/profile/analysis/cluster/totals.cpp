#include "profile/analysis/cluster/totals.h"

#include <algorithm>

#include "profile/analysis/transfers.h"

namespace npuscope::profile {

namespace {

void raise_to(ClusterStepTime& stage, const ClusterStepTime& rank) {
  for (Nanos StepTime::* member :
       {&StepTime::computing, &StepTime::communication, &StepTime::exposed_communication, &StepTime::free,
        &StepTime::receiving, &StepTime::stage}) {
    stage.time.*member = std::max(stage.time.*member, rank.time.*member);
  }
  stage.time.preparing = std::max(stage.time.preparing, rank.time.preparing);
  stage.overlapped = std::max(stage.overlapped, rank.overlapped);
  stage.exposed_without_receiving = std::max(stage.exposed_without_receiving, rank.exposed_without_receiving);
  if (stage.ranks.back() != rank.ranks.front()) stage.ranks.push_back(rank.ranks.front());
  stage.is_stage = true;
}

}  // namespace

std::vector<RankTotal> totals_of(const Cluster& cluster, const ClusterGroup& group, StepId step) {
  std::map<std::uint32_t, RankTotal> by_rank;
  for (const SharedOp& op : group.steps.at(step).ops) {
    for (const Share& share : op) {
      RankTotal& total = by_rank[share.rank];
      if (total.op_count++ == 0)
        total = {&group, &cluster.ranks[share.rank], 1, {std::string(kTotalName), group.hash, step}};
      add_to_total(total.sum, *share.op);
    }
  }
  std::vector<RankTotal> totals;
  totals.reserve(by_rank.size());
  for (auto& [rank, total] : by_rank) totals.push_back(std::move(total));
  return totals;
}

std::vector<RankTotal> totals_of(const Cluster& cluster) {
  std::vector<RankTotal> totals;
  for (const ClusterGroup& group : cluster.groups) {
    for (const auto& [id, step] : group.steps)
      std::ranges::move(totals_of(cluster, group, id), std::back_inserter(totals));
  }
  return totals;
}

std::vector<ClusterStepTime> cluster_step_times(const Cluster& cluster) {
  std::vector<ClusterStepTime> rows;
  std::map<std::pair<StepId, std::uint32_t>, ClusterStepTime> stages;
  for (std::size_t index = 0; index < cluster.ranks.size(); ++index) {
    for (const StepTime& time : cluster.ranks[index].step_times) {
      const ClusterStepTime& row =
          rows.emplace_back(ClusterStepTime{time,
                                            time.overlapped(),
                                            std::max<Nanos>(time.exposed_communication - time.receiving, 0),
                                            cluster.stages[index],
                                            {cluster.ranks[index].rank}});
      if (row.stage) raise_to(stages.try_emplace({time.step, *row.stage}, row).first->second, row);
    }
  }
  if (std::ranges::any_of(cluster.stages, [](const auto& stage) { return stage > 0U; })) {
    for (auto& [key, row] : stages) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace npuscope::profile
