#pragma once

#include <filesystem>

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

struct AdviseOptions {
  ProfileChoice profiles;
  // If given, an .xlsx file that gets the findings.
  std::filesystem::path output;
};

// What to fix first: findings, ranked by the time that they could save of a step.
Answer advise(const AdviseOptions& options);
// The same for a choice of one rank that has been read, with its counters, communication and host.
Answer advise(const AdviseOptions& options, profile::Profile& only_rank);

}  // namespace npuscope::api
