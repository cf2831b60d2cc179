#pragma once

#include <filesystem>
#include <vector>

#include "profile/profile.h"

namespace npuscope::profile {

// All that the analyses across ranks need of one rank. It has no operators, so it is small.
struct RankSummary {
  std::uint32_t rank = 0;
  std::filesystem::path path;
  Settings settings;
  std::vector<StepTime> step_times;
  Communication communication;
};

// Takes the communication out of a profile that was read with `ReadOptions::communication`.
RankSummary summarise_rank(Profile& profile);

}  // namespace npuscope::profile
