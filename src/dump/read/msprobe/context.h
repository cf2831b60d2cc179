#pragma once

#include "dump/dump.h"

namespace npuscope::dump::msprobe {

// Ties each entry to its forward call, its stack (stack.json) and its module (construct.json).
// Either file may be absent.
void read_context(Dump& dump);

}  // namespace npuscope::dump::msprobe
