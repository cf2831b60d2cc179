#pragma once

#include <filesystem>

#include "profile/read/ranks.h"

namespace npuscope::profile::database {

// Fills the step times, communication and links that the profile still lacks from analysis.db.
void read_analysis_database(const std::filesystem::path& path, const ReadOptions& options, Profile& profile);

}  // namespace npuscope::profile::database
