#pragma once

#include <filesystem>
#include <vector>

#include "profile/read/ranks.h"

namespace npuscope::profile::text {

// Fills the operators and counters from the parts of a kernel_details or op_summary file.
void read_kernel_csv(const std::vector<std::filesystem::path>& parts, const ReadOptions& options,
                     Profile& profile);

}  // namespace npuscope::profile::text
