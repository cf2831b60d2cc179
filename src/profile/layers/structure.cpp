#include "profile/layers/structure.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/parallel.h"
#include "profile/layers/costs.h"
#include "profile/layers/memory_use.h"
#include "profile/layers/parts.h"
#include "profile/layers/schedule.h"

namespace npuscope::profile {

namespace {

// A row that has no step, or that started late in an earlier one, stays with the rows around it.
std::vector<StepStructure> marked_steps(const Profile& profile) {
  std::vector<StepStructure> steps;
  for (Row row = 0; row < profile.ops.size(); ++row) {
    const Op& op = profile.ops[row];
    const std::optional<std::uint32_t> id = op.step == kNone ? std::nullopt : std::optional(op.step);
    if (steps.empty() || op.device != steps.back().device || id > steps.back().id) {
      steps.push_back({.id = id, .device = op.device, .rows = {row, row}});
    }
    steps.back().rows.end = row + 1;
  }
  return steps;
}

// Without marks, a step ends with its optimizer and the logging after it.
std::vector<StepStructure> divide_step(const Kernels& kernels, const StepStructure& marked) {
  std::vector<StepStructure> steps;
  bool is_over = true;
  for (Part& part : find_parts(kernels, marked.rows, find_passes(kernels, marked.rows))) {
    if (is_over && (steps.empty() || part.kind != PartKind::logging)) {
      steps.push_back({.id = marked.id, .device = marked.device, .rows = part.rows});
      is_over = false;
    }
    is_over |= !marked.id && part.kind == PartKind::optimizer;
    steps.back().rows.end = part.rows.end;
    steps.back().parts.push_back(std::move(part));
  }
  return steps;
}

std::size_t typical_step(const std::vector<StepStructure>& steps) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::size_t>> by_structure;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    by_structure[{steps[index].layers, steps[index].micro_batches}].push_back(index);
  }
  // Weighing by layers keeps the fragments at a profile's ends, and steps without any, from winning.
  const auto weight = [](const auto& entry) {
    return std::pair(entry.second.size() * entry.first.first, entry.first.second);
  };
  std::vector<std::size_t> alike = std::ranges::max_element(by_structure, {}, weight)->second;
  std::ranges::sort(alike, {},
                    [&](std::size_t index) { return std::pair(steps[index].span.length(), index); });
  return alike[(alike.size() - 1) / 2];
}

std::uint32_t norms_per_layer(const Structure& structure) {
  std::vector<std::uint32_t> counts;
  const auto& norms = structure.forward_norm_rows;
  for (const Part& part : structure.steps[structure.typical_step].parts) {
    if (part.kind != PartKind::forward) continue;
    for (const Layer& layer : part.layers) {
      counts.push_back(static_cast<std::uint32_t>(std::ranges::lower_bound(norms, layer.rows.end) -
                                                  std::ranges::lower_bound(norms, layer.rows.begin)));
    }
  }
  std::ranges::sort(counts);
  return counts.empty() ? 0 : counts[counts.size() / 2];
}

Recomputation recomputation_of(const Kernels& kernels, const StepStructure& step) {
  const auto runs_forward = [&](Row row) {
    const OpKind kind = kernels[row].kind;
    return !kernels[row].is_backward && (kind == OpKind::attention || kind == OpKind::softmax ||
                                         kind == OpKind::activation || kind == OpKind::norm);
  };
  std::size_t backward = 0;
  std::size_t recomputed = 0;
  bool is_selective = false;
  for (const Part& part : step.parts) {
    for (const Layer& layer : part.layers) {
      recomputed += layer.direction == Direction::recomputed;
      if (layer.direction != Direction::backward) continue;
      ++backward;
      is_selective = is_selective || kernels.first(layer.rows, runs_forward);
    }
  }
  if (recomputed > 0) return recomputed >= backward ? Recomputation::full : Recomputation::some_layers;
  return is_selective ? Recomputation::selective : Recomputation::none;
}

}  // namespace

std::string_view name_of(PartKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"prologue", "pipeline", "embedding", "rotary_table", "forward", "loss", "loss_backward", "backward",
       "embedding_backward", "gradient_sync", "optimizer", "logging", "other"});
  static_assert(kNames.size() == static_cast<std::size_t>(PartKind::other) + 1);
  return kNames[static_cast<std::size_t>(kind)];
}

std::string_view name_of(Recomputation recomputation) {
  constexpr auto kNames = std::to_array<std::string_view>({"none", "selective", "some_layers", "full"});
  return kNames[static_cast<std::size_t>(recomputation)];
}

std::string StepStructure::schedule() const {
  std::string text;
  for (const Part& part : parts) {
    if (part.kind != PartKind::forward && part.kind != PartKind::backward) continue;
    if (!text.empty()) text += ' ';
    text += fmt::format("{}{}", part.kind == PartKind::forward ? 'F' : 'B', part.micro_batch.value_or(0));
    if (virtual_stages > 1) text += fmt::format(".{}", part.chunk);
  }
  return text;
}

Structure find_structure(const Profile& profile, const OpClasses& classes,
                         std::optional<std::int64_t> only_step) {
  Structure structure;
  std::vector<StepStructure> marked = marked_steps(profile);
  if (only_step) std::erase_if(marked, [&](const StepStructure& step) { return step.id != *only_step; });
  if (marked.empty()) return structure;
  const Kernels kernels(profile, classes);
  for (const StepStructure& step : marked) {
    for (Row row = step.rows.begin; row < step.rows.end; ++row) {
      if (kernels.norm(row) == NormMark::forward) structure.forward_norm_rows.push_back(row);
      if (kernels.norm(row) == NormMark::backward) structure.backward_norm_rows.push_back(row);
    }
  }

  const std::vector<double> flops = flops_by_info(profile, classes);
  const std::optional<PipelinePlace> place = pipeline_place(profile);
  std::vector<std::vector<StepStructure>> divided(marked.size());
  parallel_for(marked.size(), [&](std::size_t index) {
    divided[index] = divide_step(kernels, marked[index]);
    for (StepStructure& step : divided[index]) {
      number_passes(step, place);
      measure_step(kernels, flops, step);
    }
  });
  for (auto& steps : divided) std::ranges::move(steps, std::back_inserter(structure.steps));

  measure_memory(kernels, structure.steps);
  structure.typical_step = typical_step(structure.steps);
  structure.norms_per_layer = norms_per_layer(structure);
  structure.recomputation = recomputation_of(kernels, structure.steps[structure.typical_step]);
  return structure;
}

}  // namespace npuscope::profile
