#pragma once

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

// How each device's time divides, and the operators that take most of it.
Answer profile_summary(const ProfileChoice& choice);
// The same for a choice of one rank that has been read. If a step is chosen, the rank loses the others.
Answer profile_summary(const ProfileChoice& choice, profile::Profile& only_rank);

}  // namespace npuscope::api
