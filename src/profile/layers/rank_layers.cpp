#include "profile/layers/rank_layers.h"

#include <algorithm>
#include <map>

namespace npuscope::profile {

namespace {

std::vector<std::string> missing_from(const Profile& profile, const RankLayers& rank) {
  std::vector<std::string> notes;
  if (rank.structure.layers() == 0) return notes;
  if (rank.shape.model.hidden == 0) {
    notes.emplace_back(profile.is_gpu
                           ? "No shapes, so no dimensions or FLOP/s: record with record_shapes=True."
                           : "No shapes, so no dimensions or FLOP/s: record with profiler_level=Level1.");
  }
  if (profile.allocations.empty()) {
    notes.emplace_back("No allocations, so no memory: record with profile_memory=True.");
  } else if (!rank.step().parts.front().memory) {
    notes.emplace_back(
        "The allocations do not follow the kernels, so parts have no memory: record CPU activity too.");
  }
  if (!rank.groups.empty() && profile.settings.groups.empty()) {
    notes.emplace_back("No roles for the groups: they need parallel_group_info in profiler_metadata.json.");
  }
  return notes;
}

std::optional<std::int64_t> peak_allocated(const Profile& profile, const Structure& structure,
                                           bool is_one_step) {
  std::int64_t peak = 0;
  for (const Part& part : structure.steps.front().parts) {
    if (part.memory) peak = std::max(peak, part.memory->peak);
  }
  if (!is_one_step) {
    for (const Allocation& allocation : profile.allocations)
      peak = std::max(peak, allocation.total_allocated);
  }
  return peak > 0 ? std::optional(peak) : std::nullopt;
}

}  // namespace

RankLayers analyse_layers(const Profile& profile, const OpClasses& classes,
                          std::optional<std::int64_t> step) {
  RankLayers rank{.rank = profile.rank.value_or(0),
                  .place = pipeline_place(profile),
                  .parallelism = profile.settings.parallelism,
                  .structure = find_structure(profile, classes, step)};
  if (rank.structure.steps.empty()) return rank;
  rank.shape = find_run_shape(profile, classes, rank.step());
  rank.groups = find_group_uses(profile, classes, rank.step());
  rank.peak_allocated = peak_allocated(profile, rank.structure, step.has_value());
  rank.notes = missing_from(profile, rank);
  return rank;
}

std::optional<std::uint32_t> model_layers(const std::vector<RankLayers>& ranks) {
  std::map<std::uint32_t, std::uint32_t> by_stage;
  std::uint32_t stages = 1;
  for (const RankLayers& rank : ranks) {
    const bool is_pipelined = std::ranges::count(rank.step().parts, PartKind::pipeline, &Part::kind) > 0;
    if (is_pipelined && !rank.place) return std::nullopt;
    const PipelinePlace place = rank.place.value_or(PipelinePlace());
    stages = std::max(stages, place.stages);
    by_stage[place.stage] = std::max(by_stage[place.stage], rank.structure.layers());
  }
  if (by_stage.size() < stages) return std::nullopt;
  std::uint32_t layers = 0;
  for (const auto& [stage, count] : by_stage) layers += count;
  return layers;
}

}  // namespace npuscope::profile
