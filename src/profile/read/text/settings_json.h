#pragma once

#include <filesystem>

#include "base/value.h"
#include "profile/profile.h"

namespace npuscope::profile::text {

// profiler_info[_<rank>].json
void read_profiler_info(const std::filesystem::path& path, Profile& profile);
// profiler_metadata.json
void read_metadata(const std::filesystem::path& path, Profile& profile);
// The content of that file, which a database also holds.
void add_metadata(const Value& metadata, Settings& settings);
// `ranks` is an array.
Group make_group(const std::string& id, std::string_view role, const Value& ranks);

}  // namespace npuscope::profile::text
