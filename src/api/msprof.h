#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/answer.h"

// msprof's offline work. Each takes a PROF_* folder or a folder of them, and writes into those.
namespace npuscope::api {

struct MsprofExportOptions {
  std::filesystem::path path;
  bool summary = false;
  bool timeline = false;
  bool database = false;
  // Of the summary: "csv" or "json".
  std::string format = "csv";
  // A JSON file that chooses the timeline's processes.
  std::filesystem::path reports;
  std::optional<std::int64_t> model_id;
  std::optional<std::int64_t> iteration_id;
  std::int64_t iteration_count = 1;
};

struct MsprofAnalyzeOptions {
  std::filesystem::path path;
  std::vector<std::string> rules = {"communication", "communication_matrix"};
  // "text" writes the JSON files besides the database, "db" only that.
  std::string type = "text";
};

Answer msprof_export(const MsprofExportOptions& options);
Answer msprof_analyze(const MsprofAnalyzeOptions& options);
// Lists devices, models and iterations. It writes nothing, since no later step needs parsed data.
Answer msprof_query(const std::filesystem::path& path);

}  // namespace npuscope::api
