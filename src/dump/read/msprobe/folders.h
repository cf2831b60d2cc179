#pragma once

#include <filesystem>
#include <vector>

#include "dump/read/units.h"

namespace npuscope::dump::msprobe {

inline constexpr const char* kKind = "msprobe_dump";

// Finds `<run>/step<N>/rank<R>/dump.json` from any of its parts, or from a folder above.
std::vector<Unit> find_units(const std::filesystem::path& path);

}  // namespace npuscope::dump::msprobe
