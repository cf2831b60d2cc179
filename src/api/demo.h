#pragma once

#include <filesystem>

#include "base/answer.h"

namespace npuscope::api {

struct DemoOptions {
  std::filesystem::path output = "npuscope-demo";
};

// Writes a made-up capture and two made-up dumps, and analyses them.
Answer demo(const DemoOptions& options);

}  // namespace npuscope::api
