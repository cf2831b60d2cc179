#pragma once

#include "api/profiles.h"
#include "base/answer.h"
#include "profile/layers/rank_layers.h"

namespace npuscope::api {

struct LayersOptions {
  ProfileChoice profile;
};

// The model's structure, and what each part of a step costs.
Answer layers(const LayersOptions& options);
// The same, for a caller that has already read and analysed the ranks at `path`.
Answer layers_of(std::vector<profile::RankLayers> ranks, const std::filesystem::path& path);

}  // namespace npuscope::api
