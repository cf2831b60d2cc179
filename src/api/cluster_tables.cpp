#include "api/cluster_tables.h"

#include <algorithm>
#include <set>

#include "api/profiles.h"
#include "base/text.h"

namespace npuscope::api {

namespace {

using profile::ClusterStepTime;
using profile::RankTotal;
using profile::Traffic;

constexpr int kDecimals = 3;

ColumnInfo in_ms(const char* name, const char* meaning) { return {name, meaning, "ms", kDecimals}; }

template <class Row>
Table with_traffic(TableOf<Row>& table) {
  return table
      .add({"moved_mb", "What was moved, in 10^6 bytes", "MB"},
           [](const Row& row) { return row.traffic.megabytes; })
      .add({"moving_ms", "The time that moving it took", "ms"}, [](const Row& row) { return row.traffic.ms; })
      .add({"bandwidth_gb_s", "The one over the other", "GB/s", kDecimals},
           [](const Row& row) { return row.traffic.gigabytes_per_second(); })
      .table();
}

TableOf<ClusterStepTime> steps_of(const char* name, const char* meaning, std::vector<ClusterStepTime> times,
                                  bool of_stages) {
  std::erase_if(times, [&](const ClusterStepTime& row) { return row.is_stage != of_stages; });
  TableOf<ClusterStepTime> table(name, meaning, std::move(times));
  return table.add({"step", "The step"}, [](const ClusterStepTime& row) { return row.time.step; })
      .add({"stage", "The pipeline stage"}, &ClusterStepTime::stage);
}

TableOf<ClusterStepTime>& with_times(TableOf<ClusterStepTime>& table) {
  using Row = const ClusterStepTime&;
  return table
      .add(in_ms("computing_ms", "Some kernel ran"), [](Row row) { return to_ms(row.time.computing); })
      .add(in_ms("exposed_ms", "Only communication ran"),
           [](Row row) { return to_ms(row.time.exposed_communication); })
      .add(in_ms("overlapped_ms", "Communication ran beside a kernel"),
           [](Row row) { return to_ms(row.overlapped); })
      .add(in_ms("free_ms", "Nothing ran"), [](Row row) { return to_ms(row.time.free); });
}

// Where a figure belongs.
struct InGroup {
  profile::StepId step;
  std::uint64_t group = 0;
  std::string role;
};

template <class Row>
TableOf<Row> by_group(const char* name, const char* meaning, std::vector<Row> rows) {
  TableOf<Row> table(name, meaning, std::move(rows));
  return table.add({"step", "The step"}, &Row::step)
      .add({"group", "The group's hash"}, [](const Row& row) { return std::to_string(row.group); })
      .add({"role", "The group's role, from the metadata"}, &Row::role);
}

InGroup place_of(const RankTotal& total) { return {total.sum.step, total.group->hash, total.group->role}; }

}  // namespace

Table slow_ranks_table(std::vector<profile::SlowRank> ranks) {
  using profile::SlowRank;
  return TableOf<SlowRank>("slow_ranks", "Ranks that keep others of their role waiting", std::move(ranks))
      .add({"rank", "The rank"}, &SlowRank::rank)
      .add({"stage", "Its pipeline stage"}, &SlowRank::stage)
      .add(in_ms("cost_ms", "How long its peers wait for it in a step"), &SlowRank::cost_ms)
      .add({"last_arrivals", "The collectives that it reached last"}, &SlowRank::last_arrivals)
      .add({"collectives", "The collectives that it shares with its role"}, &SlowRank::collectives)
      .add(in_ms("extra_computing_ms", "Its computing in a step, beyond its role's median"),
           &SlowRank::extra_computing_ms)
      .add(in_ms("extra_free_ms", "Its idle time in a step, likewise"), &SlowRank::extra_free_ms)
      .table();
}

Table slow_links_table(std::vector<profile::SlowLink> links) {
  using profile::SlowLink;
  return TableOf<SlowLink>("slow_links", "Links that are slower than others like them", std::move(links))
      .add({"source", "The sending rank"}, &SlowLink::source)
      .add({"target", "The receiving rank, unless only the sum of the source's links is known"},
           &SlowLink::target)
      .add({"transport", "The kind of link"}, &SlowLink::transport)
      .add({"role", "The role of a group that uses it"}, &SlowLink::role)
      .add({"bandwidth_gb_s", "What it reached", "GB/s", kDecimals},
           [](const SlowLink& link) { return link.traffic.gigabytes_per_second(); })
      .add({"peers_gb_s", "The median of the links like it", "GB/s", kDecimals},
           [](const SlowLink& link) { return link.traffic.megabytes / link.expected_ms; })
      .add(in_ms("cost_ms", "The time that this adds to its transfers in a step"), &SlowLink::cost_ms)
      .table();
}

Table rank_times_table(const std::vector<ClusterStepTime>& times) {
  auto table = steps_of("step_times", "Where each rank's steps went", times, false);
  table.add({"rank", "The rank"}, [](const ClusterStepTime& row) { return row.ranks.front(); })
      .add({"device", "Its device"}, [](const ClusterStepTime& row) { return row.time.device; })
      .add(in_ms("step_ms", "Computing, exposed and free time together"),
           [](const ClusterStepTime& row) { return to_ms(row.time.total()); });
  return with_times(table).table();
}

Table stage_times_table(const std::vector<ClusterStepTime>& times) {
  auto table =
      steps_of("stage_times", "The largest of each time among a pipeline stage's ranks", times, true);
  table.add({"ranks", "Its ranks"}, [](const ClusterStepTime& row) { return as_ranges(row.ranks); });
  return with_times(table).table();
}

Table groups_table(const profile::Cluster& cluster) {
  struct Row {
    std::string hash, id, role, ranks;
    bool has_collectives, has_point_to_point;
  };
  std::vector<Row> rows;
  rows.reserve(cluster.groups.size());
  for (const profile::ClusterGroup& group : cluster.groups) {
    rows.push_back({std::to_string(group.hash), group.id, group.role, as_ranges(group.ranks),
                    group.has_collectives, group.has_point_to_point});
  }
  return TableOf<Row>("groups", "The groups that communicated", std::move(rows))
      .add({"group", "The group's hash"}, &Row::hash)
      .add({"id", "Its id, from the metadata"}, &Row::id)
      .add({"role", "Its role, likewise"}, &Row::role)
      .add({"ranks", "The ranks that recorded it"}, &Row::ranks)
      .add({"has_collectives", "It ran collectives"}, &Row::has_collectives)
      .add({"has_point_to_point", "It sent or received point to point"}, &Row::has_point_to_point)
      .table();
}

Table communication_table(const std::vector<RankTotal>& totals) {
  struct Row : InGroup {
    std::uint32_t rank;
    std::size_t ops;
    double elapsed_ms;
    std::optional<double> transit_ms, wait_ms;
  };
  std::vector<Row> rows;
  rows.reserve(totals.size());
  for (const RankTotal& total : totals) {
    const auto if_known = [&](double ms) {
      return total.rank->communication.has_only_times ? std::nullopt : std::optional(ms);
    };
    rows.push_back({place_of(total), total.rank->rank, total.op_count, total.sum.elapsed_ms,
                    if_known(total.sum.transit_ms), if_known(total.sum.wait_ms)});
  }
  return by_group("communication", "What each rank spent in each group", std::move(rows))
      .add({"rank", "The rank"}, &Row::rank)
      .add({"ops", "Its operators"}, &Row::ops)
      .add({"elapsed_ms", "Their total time", "ms"}, &Row::elapsed_ms)
      .add({"transit_ms", "Of that, their main stream moved data", "ms"}, &Row::transit_ms)
      .add({"wait_ms", "Of that, it waited for a notification", "ms"}, &Row::wait_ms)
      .table();
}

Table bandwidths_table(const std::vector<RankTotal>& totals) {
  struct Row : InGroup {
    std::uint32_t rank;
    std::string transport;
    Traffic traffic;
  };
  std::vector<Row> rows;
  for (const RankTotal& total : totals) {
    for (const profile::Transfer& transfer : total.sum.transfers) {
      rows.push_back({place_of(total), total.rank->rank, transfer.transport, transfer.traffic});
    }
  }
  return with_traffic(
      by_group("bandwidths", "What each rank moved in each group", std::move(rows))
          .add({"rank", "The rank"}, &Row::rank)
          .add({"transport", "The kind of link; SDMA repeats HCCS, PCIE and SIO"}, &Row::transport));
}

Table links_table(const profile::Cluster& cluster) {
  struct Row : InGroup {
    std::uint32_t source, target;
    std::string transport;
    Traffic traffic;
  };
  std::vector<Row> rows;
  for (const profile::ClusterGroup& group : cluster.groups) {
    for (const auto& [id, step] : group.steps) {
      for (const profile::GlobalLink& link : step.total_links) {
        rows.push_back(
            {{id, group.hash, group.role}, link.source, link.target, link.link->transport, link.traffic});
      }
    }
  }
  return with_traffic(by_group("links", "The matrix: what went from each rank to each other", std::move(rows))
                          .add({"source", "The sending rank"}, &Row::source)
                          .add({"target", "The receiving rank"}, &Row::target)
                          .add({"transport", "The kind of link"}, &Row::transport));
}

Table roles_table(const profile::Cluster& cluster, const std::vector<RankTotal>& totals) {
  struct Row {
    std::string role;
    std::set<std::uint64_t> groups;
    std::set<std::uint32_t> ranks;
    double elapsed_ms = 0;
    Traffic traffic;
  };
  std::map<std::string, Row> by_role;
  for (const RankTotal& total : totals) {
    const profile::ClusterGroup& group = *total.group;
    const std::string role = group.role.empty() ? counted(group.ranks.size(), "rank") : group.role;
    Row& row = by_role.try_emplace(role, Row{role}).first->second;
    row.groups.insert(group.hash);
    row.ranks.insert(total.rank->rank);
    row.elapsed_ms += total.sum.elapsed_ms;
    for (const profile::Transfer& transfer : total.sum.transfers) {
      if (transfer.transport != profile::kAllCopies) row.traffic += transfer.traffic;
    }
  }
  std::vector<Row> rows;
  const std::size_t steps = cluster.step_count();
  for (auto& [role, row] : by_role) {
    const auto shares = static_cast<double>(row.ranks.size() * steps);
    row.elapsed_ms /= shares;
    row.traffic = {row.traffic.megabytes / shares, row.traffic.ms / shares};
    rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, std::greater(), &Row::elapsed_ms);
  return with_traffic(
      TableOf<Row>("roles", "Communication by role of group, as the mean for a rank and step",
                   std::move(rows))
          .add({"role", "The role, or without metadata the group's size"}, &Row::role)
          .add({"groups", "The groups that have it"}, [](const Row& row) { return row.groups.size(); })
          .add(in_ms("elapsed_ms", "The time in their operators"), &Row::elapsed_ms));
}

}  // namespace npuscope::api
