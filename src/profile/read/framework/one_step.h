#pragma once

#include "profile/framework.h"

namespace npuscope::profile::framework {

// Keeps what one marked step did on the host and on the devices. Launches must be linked before, and again
// afterwards. Throws a usage error with the choices.
void keep_step(std::uint32_t id, Profile& profile, Framework& framework);

}  // namespace npuscope::profile::framework
