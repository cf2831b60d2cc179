#pragma once

#include "dump/read/mindspore/layout.h"

namespace npuscope::dump::mindspore {

// Takes what the first of these folders to have each file says: data_dump.json, config.json and hccl.json.
// A dump needs none of them.
void read_metadata(GraphDump& dump, const std::vector<std::filesystem::path>& folders);

// Completes a device from the rank table: its id in layout C, where folders are named by rank, else its rank.
void apply_rank_table(const GraphDump& dump, Device& device);

// Reads the run histories in a folder, and notes its execution orders.
void read_execution_order_folder(const std::filesystem::path& folder, Device& device);

}  // namespace npuscope::dump::mindspore
