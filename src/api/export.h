#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "api/profiles.h"
#include "base/answer.h"

namespace npuscope::api {

struct ExportOptions {
  ProfileChoice profiles;
  std::filesystem::path output;
  // Empty for all.
  std::vector<std::string> tables;
  // "csv", "json", "xlsx", or "db" for the vendor's database.
  std::string format = "csv";
  std::optional<std::int64_t> model_id;
  std::optional<std::int64_t> iteration_id;
};

// Writes a profile's tables, in a folder for each rank if there are several.
Answer export_tables(const ExportOptions& options);

}  // namespace npuscope::api
