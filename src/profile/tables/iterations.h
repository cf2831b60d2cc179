#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace npuscope::profile {

// A row of msprof's query: one model on one device.
struct IterationCount {
  std::string folder;
  std::string collection_time;
  std::optional<std::uint32_t> rank;
  // Absent for the host.
  std::optional<std::uint32_t> device;
  std::optional<std::uint32_t> model;
  std::optional<std::uint32_t> last_iteration;
  // The longest first, with commas.
  std::optional<std::string> longest_iterations;
};

std::vector<IterationCount> count_iterations(const Profile& profile);
Table iteration_table(std::vector<IterationCount> rows);

}  // namespace npuscope::profile
