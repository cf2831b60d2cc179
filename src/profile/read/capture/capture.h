#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "io/folder.h"
#include "profile/read/ranks.h"

// Reads the raw PROF_* folders that CANN writes.
namespace npuscope::profile::capture {

// The capture that `folder`, which holds `entries`, is.
std::optional<RankSource> recognise(const std::filesystem::path& folder,
                                    const std::vector<FolderEntry>& entries);

// The capture that `path` is a part of, such as its device_0 folder or one of its slices.
std::optional<RankSource> recognise_part(const std::filesystem::path& path);

}  // namespace npuscope::profile::capture
