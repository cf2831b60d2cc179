#include "report/dump/graph_nodes.h"

#include <fmt/format.h>

#include "report/dump/module_tree.h"

namespace npuscope::report {

namespace {

constexpr std::size_t kMostNodes = 120'000;

struct PlacedNode {
  const dump::Graph* graph = nullptr;
  const dump::Node* node = nullptr;
  // The position of its graph's first node.
  std::size_t first = 0;
  std::uint32_t scope = 0;
};

std::string inputs_of(const PlacedNode& placed) {
  std::vector<std::size_t> positions;
  for (const dump::Edge& edge : placed.graph->inputs_of(*placed.node)) {
    if (edge.source != dump::kNone) positions.push_back(placed.first + edge.source);
  }
  return fmt::format("{}", fmt::join(positions, " "));
}

}  // namespace

Value graph_nodes(std::span<const dump::Graph> graphs) {
  ModuleTree tree;
  std::vector<PlacedNode> nodes;
  std::size_t count = 0;
  for (const dump::Graph& graph : graphs) {
    for (const dump::Node& node : graph.nodes) {
      if (nodes.size() < kMostNodes) nodes.push_back({&graph, &node, count, tree.add(node.scope)});
    }
    count += graph.nodes.size();
  }
  return Value::Object{
      {"count", count},
      {"first", 0},
      {"modules", tree.table()},
      {"entries",
       TableOf<PlacedNode>("nodes", "The nodes of the compiled graphs", std::move(nodes))
           .add({"position", "Operators in topological order, then parameters and constants"},
                [](const PlacedNode& placed) {
                  return placed.first + (placed.node - placed.graph->nodes.data());
                })
           .add({"name", "The node"}, [](const PlacedNode& placed) { return placed.node->name; })
           .add({"type", "Its operator"}, [](const PlacedNode& placed) { return placed.node->type; })
           .add({"graph", "Its graph"},
                [](const PlacedNode& placed) { return std::string_view(placed.graph->name); })
           .add({"module", "Its row in the scopes"}, &PlacedNode::scope)
           .add({"inputs", "The positions of the nodes that feed it"}, &inputs_of)
           .table()}};
}

}  // namespace npuscope::report
