#pragma once

#include <cstdint>
#include <optional>

#include "profile/layers/structure.h"

namespace npuscope::profile {

struct PipelinePlace {
  std::uint32_t stage = 0;
  std::uint32_t stages = 1;
};

// From the profile's metadata.
std::optional<PipelinePlace> pipeline_place(const Profile& profile);

// Gives the step's parts their micro-batches and chunks, its layers their indices, and the step its counts.
void number_passes(StepStructure& step, const std::optional<PipelinePlace>& place);

}  // namespace npuscope::profile
