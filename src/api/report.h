#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

struct ReportOptions {
  // A profile or a dump. Beside `other`, the base profile or the target dump.
  ProfileChoice input;
  // The new profile, or the golden dump.
  std::filesystem::path other;
  std::filesystem::path output = "report.html";
  // Any of these asks for the planner's choices.
  std::optional<std::int64_t> devices;
  std::optional<std::int64_t> global_batch;
  std::optional<double> memory_gb;
};

// A folder with a file of this name holds made-up data, and a report on anything below it says so.
inline constexpr std::string_view kMadeUpFile = "MADE-UP.txt";

// Writes one HTML page with the answers of all commands that apply.
Answer report(const ReportOptions& options);

}  // namespace npuscope::api
