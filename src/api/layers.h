#pragma once

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

struct LayersOptions {
  ProfileChoice profile;
};

// The model's structure, and what each part of a step costs.
Answer layers(const LayersOptions& options);

}  // namespace npuscope::api
