#pragma once

#include <cstdint>

#include "dump/dump.h"
#include "dump/read/mindspore/layout.h"
#include "dump/read/mindspore/node_index.h"

namespace npuscope::dump::mindspore {

// What all graphs of a device dumped in one step. Its losses are those of the step's own files.
Dump read_step(const GraphDump& source, const Device& device, const NodeIndex& index, std::uint32_t step);

}  // namespace npuscope::dump::mindspore
