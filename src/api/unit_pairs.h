#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "base/losses.h"
#include "dump/read/units.h"

namespace npuscope::api {

struct RunPair {
  std::filesystem::path target;
  std::filesystem::path golden;
  // Empty for all.
  std::vector<std::int64_t> steps;
  std::vector<std::int64_t> ranks;
};

struct UnitPair {
  dump::Unit target;
  dump::Unit golden;
};

// Pairs steps and ranks by number; two single steps, or two single ranks, pair whatever their numbers.
// One that the other run lacks is a loss. Throws an input error if there is no pair.
std::vector<UnitPair> pair_units(const RunPair& runs, Losses& losses);

}  // namespace npuscope::api
