#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dump/graph.h"

namespace npuscope::dump {

// What is empty asks nothing. Letter case never matters.
struct NodeQuery {
  // A part of the full name, or with `*`, `?` or `[` a shell pattern for all of it or its last part.
  std::string name;
  std::string type;
  std::optional<Category> category;
  // "lenet.py:49", the end of a path with a line of any frame; or without a line, a part of a path or of
  // code.
  std::string source;
};

std::vector<std::uint32_t> search_nodes(const Graph& graph, const NodeQuery& query);

// The nodes of that full name or, if `by_last_part`, whose name ends in those parts.
std::vector<std::uint32_t> nodes_named(const Graph& graph, std::string_view name, bool by_last_part);

// "lenet.py:49" in the user's own code, or empty.
std::string source_line(const Node& node);

}  // namespace npuscope::dump
