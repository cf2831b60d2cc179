#pragma once

#include <filesystem>
#include <vector>

#include "dump/read/units.h"

namespace npuscope::dump::mindspore {

// One unit for each dumped step of each device.
std::vector<Unit> find_units(const std::filesystem::path& path);

}  // namespace npuscope::dump::mindspore
