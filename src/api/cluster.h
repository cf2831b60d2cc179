#pragma once

#include <filesystem>

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

struct ClusterOptions {
  ProfileChoice profiles;
  // If given, a folder that gets msprof-analyze's files.
  std::filesystem::path output;
  bool writes_times = true;
  bool writes_matrix = true;
};

// Step times and communication across ranks, and which ranks and links are slow.
Answer cluster(const ClusterOptions& options);

}  // namespace npuscope::api
