#pragma once

#include <string>

#include "profile/plan/job.h"

namespace npuscope::profile::plan {

// The arguments of Megatron, and for uneven stages of MindSpeed, that run a layout.
std::string launch_flags(const Job& job, const Layout& layout);

}  // namespace npuscope::profile::plan
