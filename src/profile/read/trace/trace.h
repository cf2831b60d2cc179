#pragma once

#include <filesystem>
#include <vector>

#include "profile/read/ranks.h"

namespace npuscope::profile::trace {

// Reads the parts of trace_view.json, of msprof's timeline, or a PyTorch trace of a GPU. The profile's
// operators, if it has any, are kept and tied to the host's events; otherwise they come from the trace.
void read_trace(const std::vector<std::filesystem::path>& parts, const ReadOptions& options,
                Profile& profile);

}  // namespace npuscope::profile::trace
