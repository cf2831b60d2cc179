#pragma once

#include "dump/analysis/compare/comparison.h"
#include "dump/mapping.h"

namespace npuscope::dump {

// Aligns the entries, and makes a row for each of the target's items with its partner.
void pair_items(Comparison& comparison, const Mapping& mapping);

// A tensor's row is named after its file, where that is named after its entry.
std::string row_name(const Dump& dump, const Entry& entry, const Item& item);

}  // namespace npuscope::dump
