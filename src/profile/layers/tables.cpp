#include "profile/layers/tables.h"

#include <algorithm>
#include <array>
#include <map>

#include "profile/layers/figures.h"

namespace npuscope::profile {

namespace {

std::string_view name_of(Direction direction) {
  constexpr auto kNames = std::to_array<std::string_view>({"forward", "backward", "recomputed"});
  return kNames[static_cast<std::size_t>(direction)];
}

std::string_view kind_of(const Layer& layer) { return layer.has_experts ? "experts" : "dense"; }

// `Item` has a member `cost`.
template <class Item>
TableOf<Item>& add_cost_columns(TableOf<Item>& table) {
  const auto time = [](Nanos Cost::* field) {
    return [field](const Item& item) { return Duration{item.cost.*field}; };
  };
  return table.add({"compute_us", "Sum of the kernels' durations"}, time(&Cost::compute))
      .add({"communication_us", "Sum of the communication operators' durations"}, time(&Cost::communication))
      .add({"exposed_us", "Communication while no kernel computes"}, time(&Cost::exposed_communication))
      .add({"idle_us", "Time in which nothing runs"}, time(&Cost::idle))
      .add({"tflops", "Matmul and attention work over the compute time", "TFLOP/s", 1},
           [](const Item& item) { return teraflops(item.cost.flops, item.cost.compute); });
}

// `Item` has the members of a Layer.
template <class Item>
void add_layer_columns(TableOf<Item>& table) {
  table
      .add({"direction", "forward, backward or recomputed"},
           [](const Item& item) { return name_of(item.direction); })
      .add({"kind", "dense or experts"}, [](const Item& item) { return kind_of(item); })
      .add({"attention_us", "Compute in the attention half, with its projections"},
           [](const Item& item) { return Duration{item.cost.compute - item.mlp_compute}; })
      .add({"mlp_us", "Compute in the MLP or the experts"},
           [](const Item& item) { return Duration{item.mlp_compute}; });
  add_cost_columns(table).add({"memory_growth_mb", "Allocated memory after it, less before", "MB", 1},
                              [](const Item& item) -> std::optional<double> {
                                if (!item.memory) return std::nullopt;
                                return megabytes(item.memory->end - item.memory->start);
                              });
}

}  // namespace

Table layer_table(const Structure& structure) {
  struct Run : Layer {
    std::optional<std::uint32_t> step;
    std::optional<std::uint32_t> micro_batch;
  };
  std::vector<Run> runs;
  for (const StepStructure& step : structure.steps) {
    for (const Part& part : step.parts) {
      for (const Layer& layer : part.layers) runs.push_back({layer, step.id, part.micro_batch});
    }
  }
  TableOf<Run> table("layer_runs", "Each run of each layer", std::move(runs));
  table.add({"step", "The step's id"}, &Run::step)
      .add({"micro_batch", "From 0 in each step"}, &Run::micro_batch)
      .add({"layer", "Its place on the rank, from 0"}, &Run::index)
      .add({"first_row", "From 0, without the header"}, [](const Run& run) { return run.rows.begin; })
      .add({"last_row", "Included"}, [](const Run& run) { return run.rows.end - 1; });
  add_layer_columns(table);
  table.add({"peak_mb", "Most allocated memory", "MB", 1},
            [](const Run& run) { return megabytes(run.memory, &MemoryUse::peak); });
  return table.table();
}

Table step_table(const Structure& structure) {
  struct Summary {
    std::optional<std::uint32_t> id;
    std::uint32_t device;
    std::uint32_t layers;
    std::uint32_t micro_batches;
    Duration length;
    Duration bubble;
    Cost cost;
  };
  std::vector<Summary> summaries;
  summaries.reserve(structure.steps.size());
  for (const StepStructure& step : structure.steps) {
    summaries.push_back({step.id,
                         step.device,
                         step.layers,
                         step.micro_batches,
                         {step.span.length()},
                         {step.bubble},
                         step.cost});
  }
  TableOf<Summary> table("steps", "Each step", std::move(summaries));
  table.add({"step", "The step's id"}, &Summary::id)
      .add({"device", "The device's id"}, &Summary::device)
      .add({"layers", "On this rank"}, &Summary::layers)
      .add({"micro_batches", "Forward passes through them"}, &Summary::micro_batches)
      .add({"step_us", "From the first kernel to the last"}, &Summary::length)
      .add({"bubble_us", "Exposed pipeline transfers"}, &Summary::bubble);
  return add_cost_columns(table).table();
}

Table stage_table(const std::vector<RankLayers>& ranks) {
  struct Summary {
    std::uint32_t rank;
    std::optional<std::uint32_t> stage;
    std::uint32_t layers;
    Nanos length;
    Nanos bubble;
    Cost cost;
    std::optional<double> peak_mb;
  };
  std::vector<Summary> summaries;
  for (const RankLayers& rank : ranks) {
    const StepStructure& step = rank.step();
    summaries.push_back(
        {rank.rank, stage_of(rank), step.layers, step.span.length(), step.bubble, step.cost, peak_of(rank)});
  }
  TableOf<Summary> table("stages", "Each rank's typical step", std::move(summaries));
  table.add({"rank", "The global rank"}, &Summary::rank)
      .add({"stage", "Its place in the pipeline"}, &Summary::stage)
      .add({"layers", "On this rank"}, &Summary::layers)
      .add({"step_us", "From the first kernel to the last"},
           [](const Summary& row) { return Duration{row.length}; })
      .add({"bubble_us", "Exposed pipeline transfers"},
           [](const Summary& row) { return Duration{row.bubble}; });
  return add_cost_columns(table)
      .add({"peak_mb", "Most allocated memory", "MB", 0}, &Summary::peak_mb)
      .table();
}

Table part_total_table(const RankLayers& rank) {
  struct Total {
    PartKind kind = PartKind::other;
    std::uint32_t runs = 0;
    Cost cost;
    std::optional<double> peak_mb;
  };
  std::map<PartKind, Total> by_kind;
  for (const Part& part : rank.step().parts) {
    Total& total = by_kind[part.kind];
    total.kind = part.kind;
    ++total.runs;
    total.cost += part.cost;
    total.peak_mb = std::max(total.peak_mb, megabytes(part.memory, &MemoryUse::peak));
  }
  std::vector<Total> totals;
  totals.reserve(by_kind.size());
  for (const auto& [kind, total] : by_kind) totals.push_back(total);
  TableOf<Total> table("part_totals", "Each kind of part in the typical step", std::move(totals));
  table.add({"part", "The kind of part"}, [](const Total& total) { return name_of(total.kind); })
      .add({"runs", "How often it comes"}, &Total::runs);
  return add_cost_columns(table).add({"peak_mb", "Most allocated memory", "MB", 0}, &Total::peak_mb).table();
}

Table typical_layer_table(const RankLayers& rank) {
  std::map<std::pair<Direction, bool>, std::vector<const Layer*>> by_kind;
  for (const Part& part : rank.step().parts) {
    for (const Layer& layer : part.layers) by_kind[{layer.direction, layer.has_experts}].push_back(&layer);
  }
  std::vector<Layer> typical;
  for (auto& [kind, layers] : by_kind) {
    std::ranges::stable_sort(layers, {}, [](const Layer* layer) { return layer->cost.compute; });
    typical.push_back(*layers[layers.size() / 2]);
  }
  TableOf<Layer> table("typical_layers", "The run of median compute time, of each kind of layer",
                       std::move(typical));
  add_layer_columns(table);
  return table.table();
}

Table group_table(const RankLayers& rank) {
  return TableOf<GroupUse>("groups", "The communication groups that the typical step uses", rank.groups)
      .add({"group", "The number in its operators' names"}, &GroupUse::number)
      .add({"role", "From the metadata"},
           [](const GroupUse& use) {
             return use.group.role.empty() ? std::nullopt : std::optional(use.group.role);
           })
      .add({"size", "Its number of ranks"},
           [](const GroupUse& use) {
             return use.group.ranks.empty() ? std::nullopt : std::optional(use.group.ranks.size());
           })
      .add({"operators", "Runs in the step"}, &GroupUse::operators)
      .add({"communication_us", "Sum of their durations"},
           [](const GroupUse& use) { return Duration{use.time}; })
      .add({"main_part", "Where most of that time is spent"},
           [](const GroupUse& use) { return name_of(use.main_part); })
      .table();
}

}  // namespace npuscope::profile
