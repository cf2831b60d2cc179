#pragma once

#include "base/value.h"
#include "profile/analysis/op_class.h"

namespace npuscope::report {

// `lanes[]{name, slices}` for the devices' streams and the host's threads, and the `texts` that slices
// refer to. Times count from `origin`. To stay near `most_slices`, neighbours that together last no
// longer than `resolution_ns` are merged, so long operators and long gaps stay exact.
Value timeline_lanes(const profile::Profile& profile, const profile::OpClasses& classes, Nanos origin,
                     std::size_t most_slices);

}  // namespace npuscope::report
