#pragma once

#include <filesystem>

#include "io/output.h"
#include "profile/timeline/timeline.h"

namespace npuscope::profile::timeline {

// The form of msprof_<stamp>.json and trace_view.json: an array, with times as text since the Unix epoch.
// Returns the number of events.
std::size_t write_vendor_json(OutputSet& outputs, const std::filesystem::path& path,
                              const Timeline& timeline);

}  // namespace npuscope::profile::timeline
