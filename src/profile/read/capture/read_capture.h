#pragma once

#include <filesystem>

#include "profile/read/ranks.h"

namespace npuscope::profile::capture {

Profile read_capture(const std::filesystem::path& folder, const ReadOptions& options);

}  // namespace npuscope::profile::capture
