#pragma once

#include <cstdint>

#include "dump/dump.h"
#include "dump/read/mindspore/layout.h"
#include "dump/read/mindspore/node_index.h"

namespace npuscope::dump::mindspore {

// What all graphs of a device dumped in one step. Its losses include those of the whole device.
Dump read_step(const GraphDump& source, const Device& device, LazyIndex& lazy_index, std::uint32_t step);

}  // namespace npuscope::dump::mindspore
