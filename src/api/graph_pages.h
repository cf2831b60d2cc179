#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/answer.h"
#include "dump/analysis/scope_tree.h"
#include "dump/graph.h"

// The parts that `graph` adds to its answer. They hold no reference to the graphs afterwards.
namespace npuscope::api {

struct NodeInGraph {
  const dump::Graph* graph = nullptr;
  std::uint32_t node = 0;
};

struct ScopeInTree {
  const dump::ScopeTree* tree = nullptr;
  std::uint32_t branch = 0;
};

// Without a depth, as many levels as fit a screen.
void show_scopes(const std::vector<ScopeInTree>& scopes, std::optional<std::size_t> depth, Answer& answer);
void show_matches(const std::vector<NodeInGraph>& matches, Answer& answer);
void show_source_lines(const std::vector<NodeInGraph>& nodes, Answer& answer);
void show_node(const NodeInGraph& found, Answer& answer);

}  // namespace npuscope::api
