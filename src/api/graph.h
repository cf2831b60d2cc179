#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/answer.h"
#include "dump/graph.h"

namespace npuscope::api {

struct GraphOptions {
  // A dump, a .pb graph, or a folder of them.
  std::filesystem::path path;
  // By default the lowest rank that has graphs, and all its graphs.
  std::optional<std::int64_t> rank;
  std::optional<std::int64_t> graph;

  // The part of the tree to show, draw or search.
  std::string scope;
  // Levels below the scope, or edges away from the node.
  std::optional<std::int64_t> depth;

  // A search for the nodes that meet all that is given.
  std::string name;
  std::string type;
  std::string category;
  std::string source;

  // One node in full.
  std::string node;
  // The source lines, each with its number of nodes.
  bool lines = false;

  // Graphviz text of the scope or of the node's neighbourhood, as the page or in `output`.
  bool dot = false;
  std::filesystem::path output;
};

// A compiled graph's scopes, nodes and source lines.
Answer graph(const GraphOptions& options);
// The graphs that `graph` speaks of.
std::vector<dump::Graph> graphs_of(const GraphOptions& options);

}  // namespace npuscope::api
