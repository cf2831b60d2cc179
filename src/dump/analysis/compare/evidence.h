#pragma once

#include "dump/analysis/compare/comparison.h"
#include "dump/analysis/compare/judge.h"
#include "dump/analysis/suspect.h"

namespace npuscope::dump {

// What is wrong with a judged entry, in words and with the values of both runs, and what may lie behind it.
Suspect describe_suspect(const Comparison& comparison, std::uint32_t position, const EntryScore& score,
                         Family family);

}  // namespace npuscope::dump
