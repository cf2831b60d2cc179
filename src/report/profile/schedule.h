#pragma once

#include "base/value.h"
#include "profile/layers/structure.h"

namespace npuscope::report {

// When each part of each step ran on a rank: `rank`, `stage`, and `parts` with times since `origin_us`.
Value rank_schedule(const profile::Profile& profile, const profile::Structure& structure, Nanos origin);

}  // namespace npuscope::report
