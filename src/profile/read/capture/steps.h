#pragma once

#include <vector>

#include "profile/profile.h"
#include "profile/read/capture/scheduler_log.h"
#include "profile/read/ranks.h"

namespace npuscope::profile::capture {

// Cuts a device's step trace into the iterations of its graph models and the steps that the user marked.
std::vector<Step> cut_steps(std::vector<StepPoint> points, std::uint32_t device);

// Tells each operator its step.
void assign_steps(Profile& profile);

// Drops the other operators, with their counters and collectives.
void keep_ops(Profile& profile, const std::function<bool(const Op&)>& keep);

// Keeps only the iteration or step that the options name, or `count` from that on. Throws a usage error with
// the choices.
void keep_iteration(const ReadOptions& options, Profile& profile, std::uint32_t count = 1);

}  // namespace npuscope::profile::capture
