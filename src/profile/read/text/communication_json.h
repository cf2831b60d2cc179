#pragma once

#include <filesystem>
#include <string_view>

#include "profile/profile.h"

namespace npuscope::profile::text {

// The loss of a file of which only the operators before a break were read.
inline constexpr std::string_view kCutCommunication = "cut_communication";

// communication.json, the framework's (by step and class) or msprof's (a flat list).
void read_communication(const std::filesystem::path& path, Profile& profile);
// communication_matrix.json, likewise.
void read_matrix(const std::filesystem::path& path, Profile& profile);

}  // namespace npuscope::profile::text
