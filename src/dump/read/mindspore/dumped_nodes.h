#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dump/read/mindspore/node_index.h"
#include "dump/read/mindspore/tensor_folder.h"

namespace npuscope::dump::mindspore {

// The tensors of one node in one step.
struct DumpedNode {
  // As whole as the dump allows, and unique within the step.
  std::string name;
  std::string_view type;
  NodeKind kind = NodeKind::op;
  Category category = Category::other;
  const KnownNode* known = nullptr;
  const TensorFolder* folder = nullptr;
  // Inputs, then outputs, by slot.
  std::vector<StoredTensor*> tensors;
  // Of its first tensor.
  std::uint64_t timestamp = 0;
  const OverflowRecord* overflow = nullptr;

  // Null unless a graph file has it.
  const Node* graph_node() const {
    return known != nullptr && known->graph != nullptr ? &known->graph->nodes[known->node] : nullptr;
  }
};

// Groups a step's tensors by node. Of several files for one tensor the latest is kept.
std::vector<DumpedNode> dumped_nodes(std::vector<TensorFolder>& folders, const NodeIndex& index,
                                     Losses& losses);

void sort_by_execution(std::vector<DumpedNode>& nodes);

}  // namespace npuscope::dump::mindspore
