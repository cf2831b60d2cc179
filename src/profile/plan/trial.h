#pragma once

#include <filesystem>
#include <vector>

#include "profile/plan/measurement.h"

namespace npuscope::profile::plan {

// One profiled run: what it trained, in which layout, and what its ranks measured.
struct Trial {
  std::filesystem::path path;
  Job job;
  Layout layout;
  // Only those that have layers.
  std::vector<RankMeasurement> ranks;

  std::uint32_t stage_of(const RankMeasurement& rank) const {
    return rank.layers.place ? rank.layers.place->stage : 0;
  }
};

// `setting` gives the device, which the measured links then replace. Throws an input error, with the remedy,
// if the ranks do not show a transformer's training step with its shapes.
Trial describe_trial(const std::filesystem::path& path, std::vector<RankMeasurement> ranks,
                     const Job& setting);

}  // namespace npuscope::profile::plan
