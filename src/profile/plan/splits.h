#pragma once

#include <vector>

#include "profile/plan/piece_costs.h"

namespace npuscope::profile::plan {

// The ways worth trying to spread the layers over the layout's chunks: evenly, so that the stages take
// equally long, and so that they need equally much memory. No two are the same.
std::vector<std::vector<std::uint32_t>> splits_of(const Job& job, const PieceCosts& costs,
                                                  const Layout& layout);

}  // namespace npuscope::profile::plan
