#pragma once

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

// What each rank's profile holds, after reading all of it.
Answer profile_info(const ProfileChoice& choice);

}  // namespace npuscope::api
