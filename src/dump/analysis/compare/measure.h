#pragma once

#include "dump/analysis/compare/comparison.h"

namespace npuscope::dump {

// Gives each paired row its difference, by the most telling thing that both sides recorded. A tensor that
// cannot be read becomes a loss of the target, and its row falls back on the statistics.
void measure_rows(Comparison& comparison);

}  // namespace npuscope::dump
