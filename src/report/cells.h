#pragma once

#include <string_view>
#include <vector>

#include "base/value.h"

// Reads the tables in a command's facts.
namespace npuscope::report {

// A column's cells. Empty if `table` is no table or lacks the column.
std::vector<Value> cells_of(const Value& table, std::string_view column);
// To so many significant digits, which keeps the page small.
double rounded(double number, int digits);

}  // namespace npuscope::report
