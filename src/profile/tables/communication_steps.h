#pragma once

#include <filesystem>
#include <vector>

#include "io/output.h"
#include "profile/communication.h"

// torch_npu's two communication files, which go by step.
namespace npuscope::profile {

// For each step, kind of operator, group and pair of ranks: the fastest, the middle and the three slowest
// transfers, and the sum of all. Those of one entry are consecutive.
std::vector<Link> picked_links(const Communication& communication);

void write_step_communication(OutputSet& outputs, const std::filesystem::path& path,
                              const Communication& communication);
void write_step_matrix(OutputSet& outputs, const std::filesystem::path& path, const std::vector<Link>& picks);

}  // namespace npuscope::profile
