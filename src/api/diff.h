#pragma once

#include <filesystem>
#include <optional>

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

struct DiffOptions {
  ProfileChoice base;
  ProfileChoice next;
  // A step that is slower by more than this many percent is a finding.
  std::optional<double> fail_above;
  // Also compare the framework's calls, which in a text profile costs a pass over its trace.
  bool host = false;
  // How many rows of each table the page shows.
  std::int64_t top = 8;
  // If given, an .xlsx file that gets every table.
  std::filesystem::path output;
};

// What got slower or faster from one profile, or one step, to another.
Answer diff(const DiffOptions& options);

}  // namespace npuscope::api
