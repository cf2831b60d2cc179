#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/answer.h"

namespace npuscope::api {

struct TensorOptions {
  // A dump, or without a name a .npy or .pt file.
  std::filesystem::path path;
  std::string name;
  // By default the last step, and the first rank, that has the tensor.
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> rank;
  std::int64_t bins = 12;
  // "[0, :, 2:10]".
  std::string slice;
  // Show the change from the step before, or from `since`.
  bool change = false;
  std::optional<std::int64_t> since;
  // Changes up to this share of the largest one count as none.
  double tolerance = 0;
  bool trend = false;
  // A .npy file for the tensor, or for its slice.
  std::filesystem::path output;
};

// All about one tensor.
Answer tensor(const TensorOptions& options);

}  // namespace npuscope::api
