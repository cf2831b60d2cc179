#pragma once

#include "base/value.h"
#include "profile/layers/rank_layers.h"

// The layer analysis as it appears under --json.
namespace npuscope::profile {

Value shape_facts(const RunShape& shape);
Value rank_facts(const RankLayers& rank);

}  // namespace npuscope::profile
