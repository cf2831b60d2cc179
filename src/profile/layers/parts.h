#pragma once

#include <vector>

#include "profile/layers/passes.h"

namespace npuscope::profile {

// Names the rows before, between and after the passes. The parts cover `rows`, and have no numbers or costs
// yet.
std::vector<Part> find_parts(const Kernels& kernels, Rows rows, std::vector<Pass> passes);

}  // namespace npuscope::profile
