#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/suspects.h"
#include "api/unit_pairs.h"
#include "base/answer.h"
#include "dump/analysis/compare/comparison.h"
#include "dump/read/mapping_files.h"

namespace npuscope::api {

struct CompareOptions {
  RunPair runs;
  // Gets compare.csv or compare.xlsx. Empty for no file.
  std::filesystem::path output;
  bool xlsx = false;
  bool fuzzy = false;
  dump::MappingFiles mappings;
  // "VALUE", "DTYPE=VALUE" or "NAME=VALUE".
  std::vector<std::string> tolerances;
  // The facts get `trace`, with the errors of at most so many entries of the origin's rank.
  std::int64_t trace_points = 0;
};

// Where two runs part.
Answer compare(const CompareOptions& options);

// The same without a file, for a front end that writes its own. `visit` gets each rank's step, in order.
using ComparisonVisitor =
    std::function<void(const UnitPair&, const std::shared_ptr<const dump::Comparison>&)>;
Answer compare(const CompareOptions& options, const ComparisonVisitor& visit, Suspects& suspects);

// Adds `files` to the facts and the page.
void report_files(const std::vector<std::filesystem::path>& files, Answer& answer);

}  // namespace npuscope::api
