#pragma once

#include "profile/profile.h"
#include "profile/read/capture/host_records.h"
#include "profile/read/capture/names.h"

namespace npuscope::profile::capture {

// Names the host's calls and puts them on the wall clock, in the same order.
void add_calls(const Side& host, const std::vector<ApiCall>& calls, Names& names, Profile& profile);

}  // namespace npuscope::profile::capture
