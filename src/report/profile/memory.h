#pragma once

#include "base/table.h"
#include "profile/profile.h"

namespace npuscope::report {

// Each component's memory against the time since `origin`. Of many samples, each run of neighbours is
// stood for by its highest, so the peak is exact.
Table memory_curve(const profile::Profile& profile, Nanos origin);

}  // namespace npuscope::report
