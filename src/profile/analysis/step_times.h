#pragma once

#include <vector>

#include "profile/profile.h"

namespace npuscope::profile {

// Those that the profile states, else derived from its operators: one for each device and step, or for the
// whole run where no steps are marked. A step then lasts until the next one starts.
std::vector<StepTime> step_times_of(const Profile& profile);

}  // namespace npuscope::profile
