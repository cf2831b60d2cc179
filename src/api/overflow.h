#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "api/suspects.h"
#include "base/answer.h"

namespace npuscope::api {

struct OverflowOptions {
  std::filesystem::path path;
  // Empty for all.
  std::vector<std::int64_t> steps;
  std::vector<std::int64_t> ranks;
};

// Where the first NaN or infinity is born, over all ranks.
Answer overflow(const OverflowOptions& options);
// The same, for a front end that also writes the suspects in a form of its own.
Answer overflow(const OverflowOptions& options, Suspects& suspects);

}  // namespace npuscope::api
