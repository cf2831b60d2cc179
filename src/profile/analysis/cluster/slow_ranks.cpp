#include "profile/analysis/cluster/slow_ranks.h"

#include <cmath>
#include <map>

#include "profile/analysis/cluster/quantile.h"

namespace npuscope::profile {

namespace {

// Shares of the step. A rank that costs the first is slow. One that costs the second is, if its role has
// enough ranks to show that this is far outside their scatter.
constexpr double kPlainCost = 0.05;
constexpr double kSmallestCost = 0.01;
constexpr std::size_t kRanksForScatter = 8;
constexpr double kScatterQuantile = 0.75;
// About six standard deviations.
constexpr double kTimesTheScatter = 5;

using Indices = std::vector<std::uint32_t>;

// Summed over the steps.
struct RankRecord {
  std::uint32_t role = 0;
  double communicating_ms = 0;
  double steps_ms = 0;
  double computing_ms = 0;
  double free_ms = 0;
  // By how much it arrived after the typical rank, over all its collectives.
  double late_ms = 0;
  // How much less it waited, anywhere, than the ranks that waited for it. A rank that only passes on
  // another's delay is late too, but has waited as long as they.
  double spared_ms = 0;
  std::size_t collectives = 0;
  std::size_t last_arrivals = 0;
};

// A role is a pipeline stage. Without metadata, the ranks of a pipeline that run the same operators.
std::vector<RankRecord> records_of(const Cluster& cluster) {
  const bool has_pipeline = std::ranges::any_of(cluster.groups, &ClusterGroup::has_point_to_point);
  std::map<std::pair<std::optional<std::uint32_t>, std::map<std::string, std::size_t>>, std::uint32_t> roles;
  std::vector<RankRecord> records(cluster.ranks.size());
  for (std::size_t index = 0; index < records.size(); ++index) {
    RankRecord& record = records[index];
    std::map<std::string, std::size_t> kinds;
    for (const CommunicationOp& op : cluster.ranks[index].communication.ops) {
      record.communicating_ms += op.elapsed_ms;
      if (has_pipeline && !cluster.stages[index]) ++kinds[kind_of(op.name)];
    }
    for (const StepTime& time : cluster.ranks[index].step_times) {
      record.steps_ms += to_ms(time.total());
      record.computing_ms += to_ms(time.computing);
      record.free_ms += to_ms(time.free);
    }
    record.role = roles.try_emplace({cluster.stages[index], std::move(kinds)}, roles.size()).first->second;
  }
  return records;
}

std::vector<double> values_of(const Indices& ranks, const std::vector<RankRecord>& records,
                              double RankRecord::* member) {
  std::vector<double> values;
  values.reserve(ranks.size());
  for (const std::uint32_t rank : ranks) values.push_back(records[rank].*member);
  return values;
}

// `peers` are of one role. Adds each one's lateness to `lateness`.
void time_arrivals(const std::vector<Share>& peers, std::vector<RankRecord>& records,
                   std::map<std::uint32_t, double>& lateness) {
  std::vector<double> elapsed;
  elapsed.reserve(peers.size());
  for (const Share& share : peers) elapsed.push_back(share.op->elapsed_ms);
  const double typical = upper_median(elapsed);
  const auto last = std::ranges::min_element(elapsed);
  if (*last < typical) ++records[peers[last - elapsed.begin()].rank].last_arrivals;
  for (const Share& share : peers) {
    ++records[share.rank].collectives;
    lateness[share.rank] += std::max(typical - share.op->elapsed_ms, 0.0);
  }
}

void judge_group(const ClusterGroup& group, std::vector<RankRecord>& records) {
  std::map<std::uint32_t, std::map<std::uint32_t, double>> lateness_by_role;
  for (const auto& [id, step] : group.steps) {
    for (const SharedOp& op : step.ops) {
      if (op.front().op->is_point_to_point) continue;
      std::map<std::uint32_t, std::vector<Share>> by_role;
      for (const Share& share : op) by_role[records[share.rank].role].push_back(share);
      for (const auto& [role, peers] : by_role) {
        if (peers.size() > 1) time_arrivals(peers, records, lateness_by_role[role]);
      }
    }
  }
  for (const auto& [role, lateness] : lateness_by_role) {
    Indices peers;
    for (const auto& [rank, late_ms] : lateness) peers.push_back(rank);
    const double communicating = upper_median(values_of(peers, records, &RankRecord::communicating_ms));
    const double steps = upper_median(values_of(peers, records, &RankRecord::steps_ms));
    for (const auto& [rank, late_ms] : lateness) {
      RankRecord& record = records[rank];
      // A rank whose profiler started later has waited less for that reason alone.
      const double started_later = record.steps_ms > 0 ? std::max(steps - record.steps_ms, 0.0) : 0;
      record.late_ms += late_ms;
      if (late_ms > 0)
        record.spared_ms =
            std::max(record.spared_ms, communicating - record.communicating_ms - started_later);
    }
  }
}

// The length of all steps; without step times, that of the communication in them.
double run_ms(const Cluster& cluster) {
  if (cluster.step_ms() > 0) return cluster.step_ms() * static_cast<double>(cluster.step_count());
  std::vector<double> spans;
  for (const RankSummary& summary : cluster.ranks) {
    const auto& ops = summary.communication.ops;
    if (ops.empty()) continue;
    const auto [first, last] = std::ranges::minmax_element(ops, {}, &CommunicationOp::start);
    spans.push_back(to_ms(last->start - first->start) + last->elapsed_ms);
  }
  return upper_median(spans);
}

double least_cost_ms(const Indices& role, const std::vector<RankRecord>& records, double run) {
  if (role.size() < kRanksForScatter) return kPlainCost * run;
  std::vector<double> deviations = values_of(role, records, &RankRecord::communicating_ms);
  const double typical = upper_median(deviations);
  for (double& value : deviations) value = std::abs(value - typical);
  return std::clamp(kTimesTheScatter * quantile(deviations, kScatterQuantile), kSmallestCost * run,
                    kPlainCost * run);
}

}  // namespace

RankVerdicts find_slow_ranks(const Cluster& cluster) {
  std::vector<RankRecord> records = records_of(cluster);
  for (const ClusterGroup& group : cluster.groups) judge_group(group, records);
  RankVerdicts verdicts;
  std::map<std::uint32_t, Indices> roles;
  for (std::uint32_t index = 0; index < records.size(); ++index) {
    if (records[index].collectives == 0) continue;
    roles[records[index].role].push_back(index);
    ++verdicts.judged;
  }

  const double run = std::max(run_ms(cluster), 0.0);
  const auto steps = static_cast<double>(cluster.step_count());
  for (const auto& [role, ranks] : roles) {
    const double least_cost = least_cost_ms(ranks, records, run);
    // The lower median, which of two ranks is the healthy one's.
    constexpr double kJustBelowHalf = 0.499;
    const double computing = quantile(values_of(ranks, records, &RankRecord::computing_ms), kJustBelowHalf);
    const double free = quantile(values_of(ranks, records, &RankRecord::free_ms), kJustBelowHalf);
    for (const std::uint32_t index : ranks) {
      const RankRecord& record = records[index];
      const double cost = std::min(record.late_ms, record.spared_ms);
      if (cost <= least_cost) continue;
      verdicts.slow.push_back({cluster.ranks[index].rank, cluster.stages[index], cost / steps,
                               record.collectives, record.last_arrivals,
                               (record.computing_ms - computing) / steps, (record.free_ms - free) / steps});
    }
  }
  std::ranges::stable_sort(verdicts.slow, std::greater(), &SlowRank::cost_ms);
  return verdicts;
}

}  // namespace npuscope::profile
