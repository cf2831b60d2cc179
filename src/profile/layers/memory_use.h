#pragma once

#include <vector>

#include "profile/layers/kernels.h"

namespace npuscope::profile {

// Gives each part and layer its memory, if the profile's allocations can be matched to its kernels.
void measure_memory(const Kernels& kernels, std::vector<StepStructure>& steps);

}  // namespace npuscope::profile
