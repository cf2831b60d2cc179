#include "profile/layers/facts.h"

#include <algorithm>
#include <array>
#include <map>

#include "profile/layers/figures.h"
#include "profile/layers/tables.h"

namespace npuscope::profile {

namespace {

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

}  // namespace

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
