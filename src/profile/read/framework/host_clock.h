#pragma once

#include <filesystem>
#include <optional>

#include "base/value.h"
#include "profile/read/capture/clock.h"

namespace npuscope::profile::framework {

// The clock of the framework's records, which is the capture's own wherever it can be. `info` is
// profiler_info.json, which a crash leaves out; `capture` may be empty.
std::optional<capture::Clock> host_clock(const Value& info, const std::filesystem::path& capture);

}  // namespace npuscope::profile::framework
