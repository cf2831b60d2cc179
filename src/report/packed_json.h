#pragma once

#include <string>

#include "base/value.h"

namespace npuscope::report {

// Like `to_json`, but a table keeps its columns' meanings and units, and its rows are arrays:
// {"table", "meaning", "row_count", "columns", "rows"}. Rows past `most_cells` of a table are left out.
std::string packed_json(const Value& value, std::size_t most_cells);

}  // namespace npuscope::report
