#pragma once

#include <span>

#include "api/suspects.h"
#include "base/answer.h"
#include "dump/analysis/compare/findings.h"

namespace npuscope::api {

// Adds what `compare` says after the origin: the closest entries, what was paired, and the rows' results.
void summarise_comparison(std::span<const dump::CompareFindings> units, const Suspects& suspects,
                          Answer& answer);

}  // namespace npuscope::api
