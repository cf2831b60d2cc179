#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/value.h"
#include "dump/dump.h"
#include "dump/read/units.h"

namespace npuscope::report {

// Statistics and histograms of some of `shown`'s tensors in the steps of its rank among `units`. The
// tensors of the entries named in `first` are chosen first, then parameters, then outputs.
Value tensor_trends(const dump::Dump& shown, std::span<const dump::Unit> units,
                    const std::vector<std::string>& first);

}  // namespace npuscope::report
