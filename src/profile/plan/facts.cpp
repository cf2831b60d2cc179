#include "profile/plan/facts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "profile/plan/flags.h"

namespace npuscope::profile::plan {

namespace {

std::optional<std::string_view> name_of(std::optional<Source> source) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"measured", "fitted", "extrapolated", "described", "assumed"});
  return source ? std::optional(kNames[static_cast<std::size_t>(*source)]) : std::nullopt;
}

Value::Object sources_of(const Estimate& estimate) {
  return {{"times", name_of(estimate.time_source)},
          {"memory", name_of(estimate.memory_source)},
          {"node_links", name_of(estimate.node_source)},
          {"network", name_of(estimate.network_source)}};
}

}  // namespace

Value estimate_facts(const Job& job, const Estimate& estimate) {
  const Layout& layout = estimate.layout;
  std::vector<double> peaks = estimate.peak_bytes;
  for (double& peak : peaks) peak /= kMebibyte;
  Value breakdown;
  for (const auto& [name, field] : kTimeUses) breakdown.set(fmt::format("{}_ms", name), estimate.time.*field);
  return Value::Object{
      {"tp", layout.tp},
      {"pp", layout.pp},
      {"dp", layout.dp},
      {"cp", layout.cp},
      {"ep", layout.ep},
      {"virtual_stages", layout.virtual_stages},
      {"micro_batch_size", layout.micro_batch_size},
      {"micro_batches", layout.micro_batches},
      {"recomputed_layers", layout.recomputed_layers},
      {"distributed_optimizer", layout.has_distributed_optimizer},
      {"sequence_parallel", layout.has_sequence_parallel},
      {"layers_per_stage", layout.layers_per_stage()},
      {"layers_per_chunk", layout.chunk_layers},
      {"step_ms", estimate.step_ms},
      {"peak_mb", std::ranges::max(peaks)},
      {"peak_mb_per_stage", peaks},
      {"needed_mb", estimate.needed_bytes / kMebibyte},
      {"breakdown", breakdown},
      {"inputs", sources_of(estimate)},
      {"flags", launch_flags(job, layout)},
  };
}

Table layout_table(const std::vector<Estimate>& estimates) {
  const auto size = [](std::uint32_t Layout::* field) {
    return [field](const Estimate& row) { return row.layout.*field; };
  };
  return TableOf<Estimate>("layouts", "Layouts that fit, fastest first", estimates)
      .add({"step_ms", "Predicted time of a step", "ms", 1}, &Estimate::step_ms)
      .add({"peak_mb", "Most memory allocated on any stage", "MB", 0},
           [](const Estimate& row) { return std::ranges::max(row.peak_bytes) / kMebibyte; })
      .add({"tp", "Tensor-parallel ranks"}, size(&Layout::tp))
      .add({"cp", "Context-parallel ranks"}, size(&Layout::cp))
      .add({"pp", "Pipeline stages"}, size(&Layout::pp))
      .add({"dp", "Data-parallel ranks"}, size(&Layout::dp))
      .add({"ep", "Expert-parallel ranks"}, size(&Layout::ep))
      .add({"chunks", "Virtual stages on each device"}, size(&Layout::virtual_stages))
      .add({"micro_batch", "Samples in a pass"}, size(&Layout::micro_batch_size))
      .add({"recomputed", "Layers of each chunk"}, size(&Layout::recomputed_layers))
      .add({"times", "Where the kernels' times come from"},
           [](const Estimate& row) { return name_of(row.time_source); })
      .add({"layers", "Of each stage"},
           [](const Estimate& row) {
             return fmt::format("{}", fmt::join(row.layout.layers_per_stage(), " "));
           })
      .table();
}

Table breakdown_table(const Estimate& estimate) {
  Table table("breakdown", "Where the busiest stage's step goes", 1);
  for (const auto& [name, field] : kTimeUses) {
    const double ms = estimate.time.*field;
    if (ms > 0)
      table.add({fmt::format("{}_ms", name), "Its share of the step", "ms", 1},
                [ms](std::size_t) { return ms; });
  }
  return table;
}

std::string sources_text(const Estimate& estimate) {
  std::vector<std::string> items;
  for (const Member& input : sources_of(estimate)) {
    if (!input.value.is_missing()) items.push_back(fmt::format("{} {}", input.key, input.value.text()));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

}  // namespace npuscope::profile::plan
