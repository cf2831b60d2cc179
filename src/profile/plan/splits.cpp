#include "profile/plan/splits.h"

#include <algorithm>
#include <queue>

#include "base/interleaving.h"

namespace npuscope::profile::plan {

namespace {

// A stage's load is `fixed`, and `per_layer` for each of its layers.
struct Load {
  double fixed = 0;
  double per_layer = 1;
};

// Gives each layer to the stage that it burdens least. Of equals the later one takes it, since it has fewer
// micro-batches in flight.
std::vector<std::uint32_t> balance(const std::vector<Load>& loads, const Layout& layout,
                                   std::uint32_t layers) {
  std::vector<std::uint32_t> counts(layout.pp, layout.virtual_stages);
  const auto load_with_one_more = [&](std::int64_t stage) {
    return std::pair(-(loads[stage].fixed + loads[stage].per_layer * (counts[stage] + 1)), stage);
  };
  std::priority_queue<std::pair<double, std::int64_t>> lightest;
  for (std::int64_t stage = 0; stage < layout.pp; ++stage) lightest.push(load_with_one_more(stage));
  for (std::uint32_t given = layout.pp * layout.virtual_stages; given < layers; ++given) {
    const std::int64_t stage = lightest.top().second;
    lightest.pop();
    ++counts[stage];
    lightest.push(load_with_one_more(stage));
  }
  // A stage's spare layers go to its early chunks, away from the output layer; the first stage's to its late
  // ones.
  std::vector<std::uint32_t> chunks(std::size_t{layout.pp} * layout.virtual_stages);
  for (std::uint32_t chunk = 0; chunk < chunks.size(); ++chunk) {
    const std::uint32_t stage = chunk % layout.pp;
    const std::uint32_t turn = stage == 0 ? layout.virtual_stages - 1 - chunk / layout.pp : chunk / layout.pp;
    chunks[chunk] = counts[stage] / layout.virtual_stages + (turn < counts[stage] % layout.virtual_stages);
  }
  return chunks;
}

double time_of(const PieceCost& cost) {
  return std::max(cost.device[0].total(), cost.launch_ms[0]) +
         std::max(cost.device[1].total(), cost.launch_ms[1]);
}

}  // namespace

std::vector<std::vector<std::uint32_t>> splits_of(const Job& job, const PieceCosts& costs,
                                                  const Layout& layout) {
  const std::uint32_t layers = job.model.layers();
  if (layout.pp == 1) return {{layers}};
  const Piece layer = job.model.has_experts.back() ? Piece::expert_layer : Piece::dense_layer;
  const auto weights = [&](Piece piece) {
    return static_bytes(parameters_of(piece, job, layout), job, layout);
  };
  const Interleaving order{layout.micro_batches, layout.virtual_stages, layout.pp};

  std::vector<Load> by_time(layout.pp, {0, time_of(costs.pieces[layer])});
  by_time.front().fixed = time_of(costs.pieces[Piece::embedding]);
  by_time.back().fixed = time_of(costs.pieces[Piece::output]);
  std::vector<Load> by_memory(layout.pp);
  for (std::uint32_t stage = 0; stage < layout.pp; ++stage) {
    const double in_flight = std::min(order.warm_up(stage) + 1, order.passes());
    by_memory[stage].per_layer =
        weights(layer) + costs.pieces[layer].kept_bytes * in_flight / layout.virtual_stages;
  }
  by_memory.front().fixed = weights(Piece::embedding);
  by_memory.back().fixed = weights(Piece::output) + costs.pieces[Piece::output].kept_bytes;

  std::vector<std::vector<std::uint32_t>> splits;
  for (const std::vector<Load>& loads : {std::vector<Load>(layout.pp), by_time, by_memory}) {
    std::vector<std::uint32_t> split = balance(loads, layout, layers);
    if (std::ranges::find(splits, split) == splits.end()) splits.push_back(std::move(split));
  }
  return splits;
}

}  // namespace npuscope::profile::plan
