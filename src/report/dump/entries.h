#pragma once

#include "dump/analysis/compare/comparison.h"
#include "report/page.h"

namespace npuscope::report {

// Attaches `entries` (the calls of one rank's step, and their module tree) and `values-N` (their inputs
// and outputs, in blocks). Of a very long step, only the stretch around `focus` is kept.
// With a comparison, `dump` is its target, and each value has golden's beside it.
void attach_entries(Page& page, const dump::Dump& dump, const dump::Comparison* comparison,
                    std::uint32_t focus);

}  // namespace npuscope::report
