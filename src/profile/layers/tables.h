#pragma once

#include "base/table.h"
#include "profile/layers/rank_layers.h"

// The layer analysis as tables.
namespace npuscope::profile {

// A row for each rank, of its typical step.
Table stage_table(const std::vector<RankLayers>& ranks);
// A row for each kind of part in the rank's typical step.
Table part_total_table(const RankLayers& rank);
// A row for each direction and kind of layer in the typical step.
Table typical_layer_table(const RankLayers& rank);
Table group_table(const RankLayers& rank);

Table step_table(const Structure& structure);
// A row for each run of each layer.
Table layer_table(const Structure& structure);

}  // namespace npuscope::profile
