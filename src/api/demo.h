#pragma once

#include <filesystem>

#include "base/answer.h"

namespace npuscope::api {

struct DemoOptions {
  std::filesystem::path output = "npuscope-demo";
};

// Writes a made-up capture, job and pair of dumps, analyses them, and ends with their reports.
Answer demo(const DemoOptions& options);

}  // namespace npuscope::api
