#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/losses.h"
#include "profile/analysis/cluster/summary.h"

namespace npuscope::profile {

using StepId = std::optional<std::uint32_t>;

// One rank's share in an operator. `rank` is an index into `Cluster::ranks`.
struct Share {
  std::uint32_t rank = 0;
  const CommunicationOp* op = nullptr;
};

// One run of an operator, on all the ranks that recorded it, by rank.
using SharedOp = std::vector<Share>;

// An entry of the matrix between two global ranks, summed over the ranks that recorded it.
struct GlobalLink {
  std::uint32_t source = 0;
  std::uint32_t target = 0;
  // The last record, for its transport and its operator.
  const Link* link = nullptr;
  Traffic traffic;
};

struct MatrixEntry {
  std::string_view name;
  std::vector<GlobalLink> links;
};

struct GroupStep {
  std::vector<SharedOp> ops;
  std::vector<MatrixEntry> matrix;
  // The sum of the entries that are no picks among the others.
  std::vector<GlobalLink> total_links;
};

// A group whose point-to-point operators ran on other ranks than its collectives counts as two.
struct ClusterGroup {
  std::uint64_t hash = 0;
  bool has_collectives = false;
  bool has_point_to_point = false;
  // Empty without metadata.
  std::string id;
  std::string role;
  // The global ranks that recorded it.
  std::vector<std::uint32_t> ranks;
  std::map<StepId, GroupStep> steps;
};

// The ranks' summaries, lined up. The groups point into `ranks`, so it can be moved but not copied.
struct Cluster {
  // Several profiles of one rank are joined. Where they share a step the last one counts, and the others
  // are a loss. With `step`, only that one is kept.
  Cluster(std::vector<RankSummary> summaries, StepId step, Losses& losses);
  Cluster(Cluster&&) = default;

  std::vector<RankSummary> ranks;
  // By hash.
  std::vector<ClusterGroup> groups;
  std::optional<Parallelism> parallelism;
  // By index in `ranks`: the pipeline stage, where the metadata gives it.
  std::vector<std::optional<std::uint32_t>> stages;
  // Links to ranks that are neither here nor in the metadata.
  std::size_t unplaced_links = 0;

  // The mean over all ranks and steps; 0 if unknown.
  double step_ms() const;
  std::size_t step_count() const;
};

}  // namespace npuscope::profile
