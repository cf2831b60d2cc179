#pragma once

#include <cstdint>
#include <filesystem>

namespace npuscope::synth {

struct GraphDumpOptions {
  std::filesystem::path output;
  // Operators in the graph: a chain of dense layers, three to a layer.
  std::int64_t nodes = 12;
  // With none, only the graph is written.
  std::int64_t steps = 2;
  std::int64_t ranks = 1;
  // Of each float32 tensor.
  std::int64_t elements = 64;
};

struct GraphDumpSize {
  std::uint64_t tensors = 0;
  std::uint64_t tensor_bytes = 0;
};

// A made-up dump of every operator's output and every parameter, in the form that MindSpore 2.4 writes.
GraphDumpSize write_graph_dump(const GraphDumpOptions& options);

}  // namespace npuscope::synth
