#pragma once

#include <memory>

#include "base/table.h"
#include "dump/dump.h"

// A dump as tables, which join on `entry`.
namespace npuscope::dump {

// One row for each call, in execution order.
Table entries_table(const std::shared_ptr<const Dump>& dump);
// One row for each input, parameter and output.
Table tensors_table(const std::shared_ptr<const Dump>& dump);

}  // namespace npuscope::dump
