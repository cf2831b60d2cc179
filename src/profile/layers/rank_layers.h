#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/layers/group_use.h"
#include "profile/layers/model_shape.h"
#include "profile/layers/schedule.h"
#include "profile/layers/structure.h"

namespace npuscope::profile {

// All that the layer analysis says of one rank. It outlives the profile.
struct RankLayers {
  std::uint32_t rank = 0;
  std::optional<PipelinePlace> place;
  std::optional<Parallelism> parallelism;
  // It has no steps if the profile has no kernels.
  Structure structure;
  // These two are of the typical step.
  RunShape shape;
  std::vector<GroupUse> groups;
  std::optional<std::int64_t> peak_allocated;
  // What the profile lacks, and how to record it.
  std::vector<std::string> notes;

  const StepStructure& step() const { return structure.steps[structure.typical_step]; }
};

// With `step`, only that step is kept. Rows are still counted from the start of the profile.
RankLayers analyse_layers(const Profile& profile, const OpClasses& classes, std::optional<std::int64_t> step);

// The layers of the whole model, if each pipeline stage has a rank here.
std::optional<std::uint32_t> model_layers(const std::vector<RankLayers>& ranks);

}  // namespace npuscope::profile
