#pragma once

#include <filesystem>

#include "api/compare.h"
#include "api/overflow.h"

// `compare` and `overflow`, writing the files that scripts around msprobe look for.
namespace npuscope::api {

struct MsprobeCompareOptions {
  CompareOptions compare = {.output = "output"};
  // JSON files with the origin in place of the table.
  bool diff_analyze = false;
  // As 1.0.1's Python call: a workbook, named for both ranks, with stacks and advice only on request.
  bool as_first_release = false;
  bool stack_mode = false;
  bool advisor = false;
};
Answer msprobe_compare(const MsprobeCompareOptions& options);

struct MsprobeOverflowOptions {
  OverflowOptions overflow;
  std::filesystem::path output = "output";
};
Answer msprobe_overflow_check(const MsprobeOverflowOptions& options);

}  // namespace npuscope::api
