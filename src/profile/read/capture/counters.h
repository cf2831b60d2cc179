#pragma once

#include "profile/profile.h"
#include "profile/read/capture/side.h"
#include "profile/read/capture/task_ids.h"

namespace npuscope::profile::capture {

// Streams each device's counter records into the operators that they measured, and adds the columns.
void add_counters(const Sides& sides, IdPacking packing, Profile& profile);

}  // namespace npuscope::profile::capture
