#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/losses.h"

namespace npuscope::dump::mindspore {

// The lines of a file that is called CSV but has no quoting: an execution order, a run history or
// mapping.csv. They are trimmed, and blank ones dropped. An unreadable file is a loss and has none.
std::vector<std::string> read_list_file(const std::filesystem::path& file, Losses& losses);

}  // namespace npuscope::dump::mindspore
