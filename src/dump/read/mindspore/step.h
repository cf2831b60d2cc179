#pragma once

#include <cstdint>

#include "dump/dump.h"
#include "dump/read/mindspore/layout.h"
#include "dump/read/mindspore/node_index.h"

namespace npuscope::dump::mindspore {

// What all graphs of a device dumped in one step. Its losses include those of the whole device.
Dump read_step(const GraphDump& source, const Device& device, LazyIndex& lazy_index, std::uint32_t step);

struct StepContents {
  std::uint64_t tensors = 0;
  // Tensors of which only a row of statistic.csv was kept.
  std::uint64_t statistics = 0;
  std::uint64_t overflows = 0;
  bool is_async = false;
  Losses losses;

  void add(const StepContents& other);
};

// Checks all that `read_step` does, without the cost of building a Dump.
StepContents count_step(const GraphDump& source, const Device& device, LazyIndex& lazy_index,
                        std::uint32_t step);

}  // namespace npuscope::dump::mindspore
