#include "profile/plan/trial.h"

#include <algorithm>

#include "base/error.h"

namespace npuscope::profile::plan {

namespace {

// No job is larger, and products of such sizes stay within 32 bits where they are used.
constexpr std::uint64_t kMostRanks = 1 << 20;
constexpr std::uint32_t kMostStages = 1024;

bool has_part(const RankMeasurement& rank, PartKind kind) {
  return std::ranges::count(rank.layers.step().parts, kind, &Part::kind) > 0;
}

void fit_links(const std::vector<RankMeasurement>& ranks, LinkTotal RankMeasurement::* links,
               Network& network) {
  Traffic traffic;
  Mean latency;
  for (const RankMeasurement& rank : ranks) {
    traffic += (rank.*links).traffic;
    if ((rank.*links).small_transfer_ms.count > 0) latency.add((rank.*links).small_transfer_ms.value());
  }
  if (traffic.ms <= 0) return;
  network = {traffic.gigabytes_per_second(), latency.count > 0 ? 1e3 * latency.value() : network.latency_us,
             Source::measured};
}

// Only the ends of a pipeline see the vocabulary, and a stage may lack one kind of layer.
ModelShape merged_shape(const std::vector<RankMeasurement>& ranks) {
  ModelShape merged = ranks.front().layers.shape.model;
  for (const RankMeasurement& rank : ranks) {
    const ModelShape& shape = rank.layers.shape.model;
    for (const auto size : {&ModelShape::ffn, &ModelShape::vocabulary, &ModelShape::experts,
                            &ModelShape::experts_per_token, &ModelShape::expert_ffn}) {
      merged.*size = std::max(merged.*size, shape.*size);
    }
    for (const auto count :
         {&ModelShape::mlp_parameters, &ModelShape::expert_parameters, &ModelShape::shared_parameters}) {
      merged.*count = std::max(merged.*count, shape.*count);
    }
  }
  if (merged.kv_heads == 0) merged.kv_heads = merged.heads;
  return merged;
}

// Without metadata, the ranks at hand are taken to be the whole job.
Layout layout_of(const Trial& trial) {
  const RankMeasurement& rank = trial.ranks.front();
  const RankLayers& layers = rank.layers;
  const auto tp = static_cast<std::uint32_t>(layers.shape.tensor_parallel);
  const std::uint32_t pp = layers.place ? layers.place->stages : 1;
  Parallelism sizes{.data = std::max(1U, (trial.ranks.back().layers.rank + 1) / tp / pp)};
  for (const GroupUse& use : layers.groups) {
    if (use.group.role.starts_with("dp")) sizes.data = static_cast<std::uint32_t>(use.group.ranks.size());
  }
  sizes = layers.parallelism.value_or(sizes);
  const double ranks = static_cast<double>(tp) * pp * sizes.data * sizes.context;
  if (ranks < 1 || ranks > kMostRanks || pp > kMostStages || sizes.expert < 1 ||
      sizes.expert > sizes.data * sizes.context ||
      layers.shape.micro_batch_size > static_cast<std::int64_t>(kMostRanks)) {
    throw input_error(trial.path, "states parallel sizes that no job can have. Check profiler_metadata.json");
  }
  const bool is_whole_rounds = layers.step().micro_batches % pp == 0;
  return {.tp = tp,
          .cp = sizes.context,
          .pp = pp,
          .dp = sizes.data,
          .ep = sizes.expert,
          .virtual_stages = is_whole_rounds ? layers.step().virtual_stages : 1,
          .micro_batch_size = static_cast<std::uint32_t>(layers.shape.micro_batch_size),
          .micro_batches = layers.step().micro_batches,
          .has_distributed_optimizer = rank.gathers_parameters,
          .has_sequence_parallel = sizes.has_sequence_parallel};
}

// A stage without a profile is taken to be like the nearest one after it, else the last that has one.
void read_layers(Trial& trial) {
  Layout& layout = trial.layout;
  for (std::uint32_t chunk = 0; chunk < layout.pp * layout.virtual_stages; ++chunk) {
    const auto later = std::ranges::find_if(
        trial.ranks, [&](const RankMeasurement& rank) { return trial.stage_of(rank) >= chunk % layout.pp; });
    const RankMeasurement& rank = later == trial.ranks.end() ? trial.ranks.back() : *later;
    std::uint32_t& count = layout.chunk_layers.emplace_back();
    for (const Part& part : rank.layers.step().parts) {
      if (part.micro_batch != 0U || (layout.virtual_stages > 1 && part.chunk != chunk / layout.pp)) continue;
      const auto recomputed = std::ranges::count(part.layers, Direction::recomputed, &Layer::direction);
      layout.recomputed_layers = std::max(layout.recomputed_layers, static_cast<std::uint32_t>(recomputed));
      if (part.kind != PartKind::forward) continue;
      for (const Layer& layer : part.layers) trial.job.model.has_experts.push_back(layer.has_experts);
      count += static_cast<std::uint32_t>(part.layers.size());
    }
  }
}

// Two stages that share the embedding sum its gradients. One stage holds it once instead of twice.
bool has_tied_embedding(const Trial& trial) {
  const auto is_embedding_group = [](const GroupUse& use) { return use.group.role == "embd"; };
  if (trial.layout.pp > 1) {
    return std::ranges::any_of(trial.ranks, [&](const RankMeasurement& rank) {
      return std::ranges::any_of(rank.layers.groups, is_embedding_group);
    });
  }
  const double held = trial.ranks.front().layers.shape.rank_parameters;
  double beyond_layers = held;
  for (const bool has_experts : trial.job.model.has_experts) {
    const Parameters layer =
        parameters_of(has_experts ? Piece::expert_layer : Piece::dense_layer, trial.job, trial.layout);
    beyond_layers -= layer.common + layer.expert;
  }
  return held > 0 && beyond_layers < 1.5 * parameters_of(Piece::embedding, trial.job, trial.layout).common;
}

void check(const Trial& trial) {
  const auto refuse = [&](std::string_view cause) {
    return input_error(trial.path, std::string(cause) + ", or plan from the model's config.json");
  };
  if (trial.ranks.empty()) {
    throw refuse(
        "shows no layers, so there is nothing to spread. Profile a whole training step of a transformer");
  }
  for (const RankMeasurement& rank : trial.ranks) {
    const RunShape& shape = rank.layers.shape;
    if (rank.pieces[Piece::dense_layer][1].runs + rank.pieces[Piece::expert_layer][1].runs == 0) {
      throw refuse("has no backward pass. Profile a training step");
    }
    if (std::min({shape.model.hidden, shape.model.heads, shape.sequence, shape.micro_batch_size}) <= 0) {
      throw refuse("has no shapes of its norms and attention. Record with profiler_level=Level1");
    }
    if (!rank.layers.place && has_part(rank, PartKind::pipeline)) {
      throw refuse("is of a pipeline, but does not say of which stage. Keep profiler_metadata.json");
    }
  }
}

}  // namespace

Trial describe_trial(const std::filesystem::path& path, std::vector<RankMeasurement> ranks,
                     const Job& setting) {
  Trial trial{.path = path, .job = setting};
  Job& job = trial.job;
  fit_links(ranks, &RankMeasurement::node_links, job.device.node);
  fit_links(ranks, &RankMeasurement::network, job.device.cluster);
  for (const RankMeasurement& rank : ranks) job.device.has_mesh = rank.has_mesh.value_or(job.device.has_mesh);
  std::erase_if(ranks, [](const RankMeasurement& rank) { return rank.layers.structure.layers() == 0; });
  trial.ranks = std::move(ranks);
  check(trial);

  const RankMeasurement& first = trial.ranks.front();
  job.model = {.shape = merged_shape(trial.ranks)};
  job.sequence = first.layers.shape.sequence;
  job.software.has_fused_attention = first.layers.shape.has_fused_attention;
  job.software.recomputes_attention = first.layers.structure.recomputation == Recomputation::selective;
  job.software.overlaps_gradient_sync |= first.overlaps_gradient_sync;
  if (first.runtime_bytes) job.device.runtime_gigabytes = *first.runtime_bytes / kGibibyte;
  trial.layout = layout_of(trial);
  read_layers(trial);
  job.model.has_tied_embedding = has_tied_embedding(trial);
  return trial;
}

}  // namespace npuscope::profile::plan
