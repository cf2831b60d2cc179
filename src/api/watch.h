#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/answer.h"

namespace npuscope::api {

// An empty list restricts nothing; without rules, the recommended set applies.
struct WatchOptions {
  std::filesystem::path path;
  std::vector<std::string> rules;
  std::vector<std::string> nodes;
  std::vector<std::string> sources;
  // "weight", "gradient" or "activation".
  std::string category;
  // "input" or "output".
  std::string io;
  std::vector<std::int64_t> steps;
  std::vector<std::int64_t> ranks;
  // A CSV file for the hits.
  std::filesystem::path output;
};

// Checks watchpoints on the tensors of a dump.
Answer watch(const WatchOptions& options);

}  // namespace npuscope::api
