#pragma once

#include "base/value.h"
#include "profile/analysis/op_class.h"

namespace npuscope::report {

// The tables `type`, `name` and `shape`: time and mean counters of the operators grouped that way, longest
// first. Past `most_rows`, the rest share one row, so that each table adds up to the same total.
Value operator_tables(const profile::Profile& profile, const profile::OpClasses& classes,
                      std::size_t most_rows);

}  // namespace npuscope::report
