#pragma once

#include <cstdint>
#include <vector>

#include "dump/dump.h"
#include "dump/mapping.h"

namespace npuscope::dump {

// For each of the target's entries, golden's entry for the same call, or `kNone`. Call numbers play no
// part, so a call that only one run made costs only itself. The time is near linear.
std::vector<std::uint32_t> align_entries(const Dump& target, const Dump& golden, const Mapping& mapping);

}  // namespace npuscope::dump
