#pragma once

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

// How each device's time divides, and the operators that take most of it.
Answer profile_summary(const ProfileChoice& choice);

}  // namespace npuscope::api
