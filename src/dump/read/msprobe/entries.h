#pragma once

#include <filesystem>

#include "dump/dump.h"

namespace npuscope::dump::msprobe {

// Reads the settings, entries and items of a dump.json or debug.json.
void read_entries(const std::filesystem::path& file, Dump& dump);

}  // namespace npuscope::dump::msprobe
