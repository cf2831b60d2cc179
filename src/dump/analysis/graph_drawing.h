#pragma once

#include <cstdint>
#include <string>

#include "dump/analysis/scope_tree.h"

// Parts of a graph as Graphviz text.
namespace npuscope::dump {

// What lies `depth` levels below a scope, with deeper scopes as single boxes, and dashed what it touches
// outside.
std::string scope_dot(const ScopeTree& tree, std::uint32_t scope, std::size_t depth);

// A node with its producers and consumers up to `hops` edges away.
std::string neighbourhood_dot(const Graph& graph, std::uint32_t node, std::size_t hops);

}  // namespace npuscope::dump
