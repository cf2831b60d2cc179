#pragma once

#include <filesystem>

#include "base/answer.h"

namespace npuscope::api {

struct InfoOptions {
  std::filesystem::path path;
};

// What is at a path, and whether it is whole.
Answer info(const InfoOptions& options);

}  // namespace npuscope::api
