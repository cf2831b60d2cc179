#include "profile/layers/tables.h"

#include <algorithm>
#include <array>
#include <map>

namespace npuscope::profile {

namespace {

constexpr double kBytesPerMegabyte = 1 << 20;

double megabytes(std::int64_t bytes) { return static_cast<double>(bytes) / kBytesPerMegabyte; }

std::optional<double> megabytes(const std::optional<MemoryUse>& memory, std::int64_t MemoryUse::* field) {
  return memory ? std::optional(megabytes(*memory.*field)) : std::nullopt;
}

std::optional<double> teraflops(double flops, Nanos time) {
  return flops > 0 && time > 0 ? std::optional(flops / static_cast<double>(time) / 1e3) : std::nullopt;
}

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
    StepStructure step;
    Cost cost;
  };
  std::vector<Summary> summaries;
  for (const StepStructure& step : structure.steps) {
    summaries.push_back({{step.id,
                          step.device,
                          step.rows,
                          step.span,
                          {},
                          step.layers,
                          step.micro_batches,
                          step.virtual_stages,
                          {},
                          step.bubble},
                         step.cost});
  }
  TableOf<Summary> table("steps", "Each step", std::move(summaries));
  table.add({"step", "The step's id"}, [](const Summary& row) { return row.step.id; })
      .add({"device", "The device's id"}, [](const Summary& row) { return row.step.device; })
      .add({"layers", "On this rank"}, [](const Summary& row) { return row.step.layers; })
      .add({"micro_batches", "Forward passes through them"},
           [](const Summary& row) { return row.step.micro_batches; })
      .add({"step_us", "From the first kernel to the last"},
           [](const Summary& row) { return Duration{row.step.span.length()}; })
      .add({"bubble_us", "Exposed pipeline transfers"},
           [](const Summary& row) { return Duration{row.step.bubble}; });
  return add_cost_columns(table).table();
}

void add_layer_facts(const Part& part, Value& facts) {
  Value::Array times;
  Value::Array first_rows;
  std::map<Row, std::size_t> by_length;
  Nanos recomputed = 0;
  Nanos mlp = 0;
  for (const Layer& layer : part.layers) {
    mlp += layer.mlp_compute;
    if (layer.direction == Direction::recomputed) {
      recomputed += layer.cost.compute;
      continue;
    }
    times.emplace_back(Duration{layer.cost.compute});
    first_rows.emplace_back(layer.rows.begin);
    ++by_length[layer.rows.size()];
  }
  facts
      .set("rows_per_layer",
           std::ranges::max_element(by_length, {}, [](const auto& entry) { return entry.second; })->first)
      .set("layer_us", std::move(times))
      .set("layer_first_rows", std::move(first_rows))
      .set("attention_us", Duration{part.cost.compute - mlp})
      .set("mlp_us", Duration{mlp});
  if (part.kind == PartKind::backward) facts.set("recompute_us", Duration{recomputed});
}

Value part_facts(const StepStructure& step, const Part& part) {
  Value facts;
  facts.set("part", name_of(part.kind)).set("step", step.id);
  if (part.micro_batch) facts.set("micro_batch", *part.micro_batch);
  if (part.micro_batch && step.virtual_stages > 1) facts.set("chunk", part.chunk);
  facts.set("first_row", part.rows.begin)
      .set("last_row", part.rows.end - 1)
      .set("compute_us", Duration{part.cost.compute})
      .set("communication_us", Duration{part.cost.communication})
      .set("exposed_us", Duration{part.cost.exposed_communication})
      .set("idle_us", Duration{part.cost.idle})
      .set("tflops", teraflops(part.cost.flops, part.cost.compute))
      .set("start_mb", megabytes(part.memory, &MemoryUse::start))
      .set("peak_mb", megabytes(part.memory, &MemoryUse::peak));
  if (!part.layers.empty()) add_layer_facts(part, facts);
  return facts;
}

std::optional<std::uint32_t> stage_of(const RankLayers& rank) {
  return rank.place ? std::optional(rank.place->stage) : std::nullopt;
}

std::optional<double> peak_of(const RankLayers& rank) {
  return rank.peak_allocated ? std::optional(megabytes(*rank.peak_allocated)) : std::nullopt;
}

}  // namespace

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

Value shape_facts(const RunShape& shape) {
  const ModelShape& model = shape.model;
  const auto sizes = std::to_array<std::pair<std::string_view, std::int64_t>>(
      {{"hidden", model.hidden},
       {"ffn", model.ffn},
       {"heads", model.heads},
       {"kv_heads", model.kv_heads},
       {"head_dim", model.head_dim},
       {"vocabulary", model.vocabulary},
       {"experts", model.experts},
       {"experts_per_token", model.experts_per_token},
       {"expert_ffn", model.expert_ffn},
       {"sequence", shape.sequence},
       {"micro_batch_size", shape.micro_batch_size},
       {"tp", model.hidden > 0 ? shape.tensor_parallel : 0}});
  Value facts;
  for (const auto& [name, size] : sizes) facts.set(name, size > 0 ? Value(size) : Value());
  return facts;
}

Value rank_facts(const RankLayers& rank) {
  const Structure& structure = rank.structure;
  const StepStructure& typical = rank.step();
  Cost total;
  Row rows = 0;
  Value::Array parts;
  for (const StepStructure& step : structure.steps) {
    total += step.cost;
    rows += step.rows.size();
    for (const Part& part : step.parts) parts.push_back(part_facts(step, part));
  }
  Value facts;
  facts.set("rank", rank.rank)
      .set("stage", stage_of(rank))
      .set("layers", typical.layers)
      .set("micro_batches", typical.micro_batches)
      .set("virtual_stages", typical.virtual_stages)
      .set("norms_per_layer", structure.norms_per_layer)
      .set("recomputation", name_of(structure.recomputation))
      .set("schedule", typical.schedule())
      .set("typical_step", typical.id)
      .set("step_us", Duration{typical.span.length()})
      .set("bubble_us", Duration{typical.bubble})
      .set("step_tflops", teraflops(typical.cost.flops, typical.span.length()))
      .set("rows", rows)
      .set("matmul_us", Duration{total.matmul})
      .set("mc2_us", Duration{total.matmul + total.matmul_communication})
      .set("peak_allocated_mb", peak_of(rank))
      .set("parameters", rank.shape.rank_parameters > 0 ? Value(rank.shape.rank_parameters) : Value())
      .set("model", shape_facts(rank.shape))
      .set("groups", group_table(rank))
      .set("steps", step_table(structure))
      .set("part_totals", part_total_table(rank))
      .set("typical_layers", typical_layer_table(rank))
      .set("forward_norm_rows", structure.forward_norm_rows)
      .set("backward_norm_rows", structure.backward_norm_rows)
      .set("parts", std::move(parts))
      .set("layer_runs", layer_table(structure));
  return facts;
}

}  // namespace npuscope::profile
