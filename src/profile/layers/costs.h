#pragma once

#include <vector>

#include "profile/layers/kernels.h"

namespace npuscope::profile {

// The work of each entry of `Profile::op_infos`.
std::vector<double> flops_by_info(const Profile& profile, const OpClasses& classes);

// Fills in the span, the bubble, and the cost of the step and of each part and layer.
void measure_step(const Kernels& kernels, const std::vector<double>& flops, StepStructure& step);

}  // namespace npuscope::profile
