#pragma once

#include <filesystem>
#include <optional>

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

struct TimelineOptions {
  ProfileChoice profiles;
  // Its ending chooses the format: .json, .json.gz or .pftrace.
  std::filesystem::path output;
  // Milliseconds since the base, which no cut moves.
  std::optional<double> from_ms;
  std::optional<double> to_ms;
};

// Writes the chosen ranks to one file, on one clock.
Answer timeline(const TimelineOptions& options);

}  // namespace npuscope::api
