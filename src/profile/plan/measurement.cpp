#include "profile/plan/measurement.h"

#include <algorithm>
#include <map>
#include <set>

namespace npuscope::profile::plan {

namespace {

// Below the first size a transfer's time is all latency; above the second, all bandwidth.
constexpr double kSmallMegabytes = 0.01;
constexpr double kLargeMegabytes = 1;

// For each of the step's rows, the idle time before it, unless communication ended in that time: then the
// device was waiting for it.
std::vector<Nanos> host_gaps(const Profile& profile, const OpClasses& classes, Rows rows) {
  std::vector<Nanos> ends;
  for (Row row = rows.begin; row < rows.end; ++row) {
    if (classes[profile.ops[row]].is_communication()) ends.push_back(profile.ops[row].end());
  }
  std::ranges::sort(ends);
  std::vector<Nanos> gaps(rows.size());
  Nanos computing_until = profile.ops[rows.begin].start;
  bool follows_kernel = false;
  for (Row row = rows.begin; row < rows.end; ++row) {
    const Op& op = profile.ops[row];
    const auto next_end = std::ranges::upper_bound(ends, computing_until);
    const bool has_waited = next_end != ends.end() && *next_end <= op.start;
    if (follows_kernel && !has_waited)
      gaps[row - rows.begin] = std::max<Nanos>(0, op.start - computing_until);
    follows_kernel = !classes[op].is_communication();
    if (follows_kernel) computing_until = std::max(computing_until, op.end());
  }
  return gaps;
}

class StepReader {
 public:
  StepReader(const Profile& profile, const OpClasses& classes, RankMeasurement& rank)
      : profile_(profile),
        classes_(classes),
        rank_(rank),
        step_(rank.layers.step()),
        gaps_(host_gaps(profile, classes, step_.rows)) {}

  void read() {
    for (const Part& part : step_.parts) {
      for (const Layer& layer : part.layers) read_layer(layer);
      if (part.layers.empty())
        total_for(part) +=
            total_of(part.rows, part.cost, part.micro_batch && part.kind != PartKind::rotary_table);
      if (part.kind == PartKind::loss && part.memory)
        rank_.kept_bytes[Piece::output].add(growth_of(*part.memory));
      if (part.kind == PartKind::forward) ++rank_.between_passes.runs;
      if (part.kind == PartKind::backward || part.kind == PartKind::gradient_sync ||
          part.kind == PartKind::optimizer) {
        read_collectives(part);
      }
    }
    if (const auto& memory = step_.parts.front().memory)
      rank_.static_bytes = static_cast<double>(memory->start);
  }

 private:
  static double growth_of(const MemoryUse& memory) { return static_cast<double>(memory.end - memory.start); }

  PieceTotal total_of(Rows rows, const Cost& cost, bool is_run) const {
    const Nanos matmul = cost.matmul + cost.matmul_communication;
    PieceTotal total{.runs = is_run ? 1.0 : 0.0,
                     .times = {to_ms(matmul), to_ms(cost.attention_kernels),
                               to_ms(cost.compute - matmul - cost.attention_kernels)},
                     .kernels = static_cast<double>(rows.size())};
    for (Row row = rows.begin; row < rows.end; ++row) total.gaps += to_ms(gaps_[row - step_.rows.begin]);
    return total;
  }

  PieceTotal& total_for(const Part& part) {
    switch (part.kind) {
      case PartKind::embedding:
      case PartKind::embedding_backward:
        return rank_.pieces[Piece::embedding][part.kind == PartKind::embedding_backward];
      case PartKind::loss:
      case PartKind::loss_backward:
        return rank_.pieces[Piece::output][part.kind == PartKind::loss_backward];
      case PartKind::prologue:
        return part.rows.begin == step_.rows.begin ? rank_.gradients : rank_.between_passes;
      case PartKind::gradient_sync:
        return rank_.gradients;
      case PartKind::optimizer:
        return rank_.optimizer;
      case PartKind::logging:
        return rank_.logging;
      default:
        return rank_.between_passes;
    }
  }

  void read_layer(const Layer& layer) {
    const Piece piece = layer.has_experts ? Piece::expert_layer : Piece::dense_layer;
    rank_.pieces[piece][layer.direction == Direction::backward] += total_of(layer.rows, layer.cost, true);
    // A layer that will be recomputed keeps nothing the first time.
    const Recomputation recomputation = rank_.layers.structure.recomputation;
    const bool recomputes =
        recomputation == Recomputation::full || recomputation == Recomputation::some_layers;
    if (layer.memory && layer.direction == (recomputes ? Direction::recomputed : Direction::forward)) {
      rank_.kept_bytes[piece].add(growth_of(*layer.memory));
    }
  }

  void read_collectives(const Part& part) {
    for (Row row = part.rows.begin; row < part.rows.end; ++row) {
      const Op& op = profile_.ops[row];
      if (!classes_[op].is_communication()) continue;
      const Group* group =
          group_with_number(profile_.settings, group_number(profile_.strings[profile_.info(op).name]));
      const bool is_data_parallel = group != nullptr && group->role.starts_with("dp");
      const CommunicationKind kind = classes_[op].communication;
      const bool is_sharded =
          kind == CommunicationKind::reduce_scatter || kind == CommunicationKind::all_gather;
      if (part.kind == PartKind::backward) rank_.overlaps_gradient_sync |= is_data_parallel;
      if (part.kind != PartKind::backward || is_data_parallel) rank_.gathers_parameters |= is_sharded;
    }
  }

  const Profile& profile_;
  const OpClasses& classes_;
  RankMeasurement& rank_;
  const StepStructure& step_;
  std::vector<Nanos> gaps_;
};

void read_links(const Profile& profile, RankMeasurement& rank) {
  for (const CommunicationOp& op : profile.communication.ops) {
    for (const Transfer& transfer : op.transfers) {
      if (transfer.transport == "SDMA" || transfer.traffic.ms <= 0) continue;
      LinkTotal& total = transfer.transport == "RDMA" ? rank.network : rank.node_links;
      if (transfer.traffic.megabytes >= kLargeMegabytes) total.traffic += transfer.traffic;
      if (transfer.traffic.megabytes <= kSmallMegabytes) total.small_transfer_ms.add(transfer.traffic.ms);
    }
  }
  std::map<std::uint64_t, std::set<std::uint32_t>> neighbours;
  for (const Link& link : profile.communication.links) {
    if (link.is_point_to_point || link.source == link.target || link.transport == "RDMA") continue;
    neighbours[link.group_hash].insert({link.source, link.target});
  }
  for (const auto& [hash, ranks] : neighbours) {
    const Group* group = profile.settings.find_group(hash);
    if (ranks.size() > 2) rank.has_mesh = true;
    if (!rank.has_mesh && group != nullptr && group->ranks.size() > 2 && rank.network.traffic.ms == 0)
      rank.has_mesh = false;
  }
}

// What the process holds beyond the framework's allocator.
std::optional<double> runtime_bytes(const Profile& profile) {
  std::int64_t process = 0;
  std::int64_t framework = 0;
  for (const MemorySample& sample : profile.memory_samples) {
    std::int64_t& most = profile.strings[sample.component] == "APP" ? process : framework;
    most = std::max(most, sample.reserved);
  }
  return framework > 0 && process > framework ? std::optional(static_cast<double>(process - framework))
                                              : std::nullopt;
}

}  // namespace

PieceTotal& PieceTotal::operator+=(const PieceTotal& other) {
  runs += other.runs;
  for (std::size_t kind = 0; kind < times.size(); ++kind) times[kind] += other.times[kind];
  gaps += other.gaps;
  kernels += other.kernels;
  return *this;
}

RankMeasurement measure_rank(const Profile& profile, std::optional<std::int64_t> step) {
  const OpClasses classes(profile);
  RankMeasurement rank{.layers = analyse_layers(profile, classes, step)};
  read_links(profile, rank);
  if (rank.layers.structure.layers() == 0) return rank;
  StepReader(profile, classes, rank).read();
  rank.runtime_bytes = runtime_bytes(profile);
  Structure& structure = rank.layers.structure;
  structure = {.steps = {rank.layers.step()}, .recomputation = structure.recomputation};
  return rank;
}

}  // namespace npuscope::profile::plan
