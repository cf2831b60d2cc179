#include "profile/plan/estimate.h"

#include <algorithm>

#include "base/interleaving.h"

namespace npuscope::profile::plan {

namespace {

// A caching allocator reserves this much more than it hands out.
constexpr double kAllocatorSlack = 1.05;
// Beside what a layer or the loss keeps, gradients and scratch tensors need this share of it for a moment.
constexpr double kScratchShare = 0.5;
// The last bucket of gradients is ready only when the backward pass ends.
constexpr double kLeastExposedShare = 0.1;
// The host waits for each receive, and needs about as long as for this many kernels to get going again.
constexpr double kRestartLaunches = 10;
constexpr auto kLayers = std::to_array({Piece::dense_layer, Piece::expert_layer});

// The host launches a pass's pieces in turn. The device runs each once it is launched, and the last has
// ended.
class PassClock {
 public:
  void run(const PieceCost& cost, std::size_t way, double count, bool is_recomputed = false) {
    if (count == 0) return;
    TimeUse each = cost.device[way];
    if (is_recomputed) std::swap(each.compute, each.recompute);
    use_.add(each, count);
    launched_ += count * cost.launch_ms[way];
    use_.host += std::max(0.0, launched_ - use_.total());
  }
  const TimeUse& use() const { return use_; }

 private:
  TimeUse use_;
  double launched_ = 0;
};

}  // namespace

StepModel::StepModel(const Job& job, const Calibration& calibration, const PieceCosts& costs,
                     const Layout& layout)
    : job_(job),
      calibration_(calibration),
      costs_(costs),
      layout_(layout),
      links_(job, layout),
      chunks_(chunks_of(job.model, layout)),
      parameters_(stage_parameters(job, layout, chunks_)) {}

double StepModel::recomputed_share(const Chunk& chunk) const {
  return layout_.recomputed_layers >= layers_in(chunk) ? 1 : layout_.recomputed_layers / layers_in(chunk);
}

TimeUse StepModel::pass(std::size_t chunk, bool is_backward) const {
  const Chunk& pieces = chunks_[chunk];
  const Piece first = is_backward ? Piece::output : Piece::embedding;
  const Piece last = is_backward ? Piece::embedding : Piece::output;
  PassClock clock;
  clock.run(costs_.pieces[first], is_backward, pieces[first]);
  for (const Piece layer : kLayers) {
    if (is_backward) clock.run(costs_.pieces[layer], 0, pieces[layer] * recomputed_share(pieces), true);
    clock.run(costs_.pieces[layer], is_backward, pieces[layer]);
  }
  clock.run(costs_.pieces[last], is_backward, pieces[last]);
  TimeUse use = clock.use();
  if (!is_backward) use.host += calibration_.between_passes_ms;
  if (pieces[first] == 0) use.host += kRestartLaunches * costs_.launch_ms;
  if (pieces[last] == 0)
    use.pp = links_.pp.send(state_bytes(job_, layout_) / (layout_.has_sequence_parallel ? layout_.tp : 1));
  return use;
}

std::vector<ChunkTime> StepModel::chunk_times() const {
  std::vector<ChunkTime> times(chunks_.size());
  for (std::size_t chunk = 0; chunk < times.size(); ++chunk)
    times[chunk] = {pass(chunk, false).total(), pass(chunk, true).total()};
  return times;
}

double StepModel::reduction_ms(std::uint32_t stage, double backward_ms) const {
  const Parameters& held = parameters_[stage];
  double ms = links_.dp.all_gather(gradient_bytes(job_) * held.common);
  if (held.expert > 0) ms += links_.expert_dp.all_gather(gradient_bytes(job_) * held.expert);
  if (!layout_.has_distributed_optimizer) ms *= 2;
  return job_.software.overlaps_gradient_sync ? std::max(kLeastExposedShare * ms, ms - backward_ms) : ms;
}

TimeUse StepModel::update(std::uint32_t stage) const {
  const Parameters& held = parameters_[stage];
  TimeUse use{.host = calibration_.per_step_ms,
              .optimizer = calibration_.gradient_ms(gradient_ms(held, job_)) +
                           calibration_.optimizer_ms(optimizer_ms(held, job_, layout_))};
  for (std::size_t chunk = stage; chunk < chunks_.size(); chunk += layout_.pp) {
    use.host += calibration_.optimizer_gaps_per_layer * layers_in(chunks_[chunk]);
  }
  if (!layout_.has_distributed_optimizer) return use;
  use.dp = links_.dp.all_gather(kHalf * held.common);
  if (held.expert > 0) use.dp += links_.expert_dp.all_gather(kHalf * held.expert);
  return use;
}

// The two ends of a pipeline each send the other their gradient of a shared embedding.
double StepModel::embedding_sum_ms() const {
  return job_.model.has_tied_embedding
             ? links_.pp.send(gradient_bytes(job_) * parameters_of(Piece::embedding, job_, layout_).common)
             : 0;
}

// No stage updates before all have reduced their gradients, because clipping needs the norm of all.
double StepModel::step_end(const std::vector<double>& stage_ends, const std::vector<ChunkTime>& times) const {
  double reduced = 0;
  double longest_update = 0;
  for (std::uint32_t stage = 0; stage < layout_.pp; ++stage) {
    reduced = std::max(reduced, stage_ends[stage] + reduction_ms(stage, times[stage].backward));
    longest_update = std::max(longest_update, update(stage).total());
  }
  return reduced + embedding_sum_ms() + longest_update;
}

double StepModel::peak_bytes(std::uint32_t stage) const {
  const double input = state_bytes(job_, layout_) / (layout_.has_sequence_parallel ? layout_.tp : 1);
  double largest_chunk = 0;
  double all_chunks = 0;
  double largest_layer = 0;
  for (std::size_t chunk = stage; chunk < chunks_.size(); chunk += layout_.pp) {
    const double share = recomputed_share(chunks_[chunk]);
    double kept = 0;
    for (const Piece layer : kLayers) {
      const double whole = costs_.pieces[layer].kept_bytes;
      kept += chunks_[chunk][layer] * (share * input + (1 - share) * whole);
      if (chunks_[chunk][layer] > 0) largest_layer = std::max(largest_layer, whole);
    }
    largest_chunk = std::max(largest_chunk, kept);
    all_chunks += kept;
  }
  const Interleaving order{layout_.micro_batches, layout_.virtual_stages, layout_.pp};
  const double in_flight =
      std::min((order.warm_up(stage) + 1) * largest_chunk, layout_.micro_batches * all_chunks);
  // These come at different moments: a layer's backward pass, the loss, and the embedding's dense gradient.
  double passing = (kScratchShare + (layout_.recomputed_layers > 0)) * largest_layer;
  if (stage + 1 == layout_.pp)
    passing = std::max(passing, (1 + kScratchShare) * costs_.pieces[Piece::output].kept_bytes);
  if (stage == 0) {
    passing = std::max(
        passing, (kFull + kHalf) * parameters_of(Piece::embedding, job_, layout_).common - largest_chunk);
  }
  return calibration_.static_bytes(static_bytes(parameters_[stage], job_, layout_)) + in_flight + passing;
}

double StepModel::needed_bytes() const {
  double peak = 0;
  for (std::uint32_t stage = 0; stage < layout_.pp; ++stage) peak = std::max(peak, peak_bytes(stage));
  return kAllocatorSlack * peak + job_.device.runtime_gigabytes * kGibibyte;
}

double StepModel::lower_bound_ms() const {
  const std::vector<ChunkTime> times = chunk_times();
  std::vector<double> ends(layout_.pp);
  ends[0] = pipeline_lower_bound(times, layout_.pp, layout_.micro_batches);
  return step_end(ends, times);
}

Estimate StepModel::estimate() const {
  const std::vector<ChunkTime> times = chunk_times();
  Estimate estimate{.layout = layout_,
                    .step_ms = step_end(simulate_pipeline(times, layout_.pp, layout_.micro_batches), times),
                    .needed_bytes = needed_bytes(),
                    .time_source = costs_.time_source,
                    .memory_source = costs_.memory_source};
  for (std::uint32_t stage = 0; stage < layout_.pp; ++stage) {
    TimeUse use = update(stage);
    use.dp += reduction_ms(stage, times[stage].backward);
    if (stage == 0 || stage + 1 == layout_.pp) use.pp += embedding_sum_ms();
    for (std::size_t chunk = stage; chunk < chunks_.size(); chunk += layout_.pp) {
      for (const bool is_backward : {false, true}) use.add(pass(chunk, is_backward), layout_.micro_batches);
    }
    if (use.total() > estimate.time.total()) estimate.time = use;
    estimate.peak_bytes.push_back(peak_bytes(stage));
  }
  estimate.time.bubble = std::max(0.0, estimate.step_ms - estimate.time.total());
  for (const GroupLinks* group : {&links_.tp, &links_.dp, &links_.pp}) {
    if (group->uses_node_links()) estimate.node_source = job_.device.node.source;
    if (group->uses_network()) estimate.network_source = job_.device.cluster.source;
  }
  return estimate;
}

Estimate estimate_step(const Job& job, const Calibration& calibration, const Layout& layout) {
  const PieceCosts costs = piece_costs(job, calibration, layout);
  return StepModel(job, calibration, costs, layout).estimate();
}

}  // namespace npuscope::profile::plan
