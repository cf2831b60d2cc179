#include "dump/analysis/graph_drawing.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <utility>

#include "base/text.h"

namespace npuscope::dump {

namespace {

// Within quotes Graphviz still reads backslash escapes and HTML entities.
std::string dot_string(std::string_view text) {
  std::string escaped = "\"";
  for (const char character : text) {
    if (character == '"' || character == '\\') escaped += '\\';
    if (character == '\n') {
      escaped += "\\n";
    } else if (character == '&') {
      escaped += "&amp;";
    } else {
      escaped += static_cast<unsigned char>(character) < ' ' ? ' ' : character;
    }
  }
  return escaped + '"';
}

std::string opening(std::string_view title) {
  return fmt::format("digraph {} {{\n  node [fontname=\"sans-serif\", fontsize=10];\n", dot_string(title));
}

std::string box(std::uint32_t id, std::string_view label, std::string_view tooltip, std::string_view shape,
                std::string_view style) {
  return fmt::format("  n{} [label={}, tooltip={}, shape={}, style={}];\n", id, dot_string(label),
                     dot_string(tooltip), shape, style);
}

std::string node_box(std::uint32_t id, const Graph& graph, const Node& node, std::string_view style) {
  constexpr std::array<std::string_view, 3> kShapes = {"box", "ellipse", "plaintext"};
  std::string label(node.name.substr(node.name.rfind('/') + 1));
  const NodeDetails details = graph.describe(node);
  if (!details.value.empty()) {
    label += '\n' + details.value;
  } else if (details.outputs.size() == 1) {
    label += '\n' + type_text(details.outputs.front());
  }
  return box(id, label, node.name, kShapes[static_cast<std::size_t>(node.kind)], style);
}

// For each branch, the one that is drawn in its stead: the outermost around it that is not open.
std::vector<std::uint32_t> drawn_branches(const ScopeTree& tree, std::uint32_t scope, std::size_t depth) {
  std::vector<std::uint32_t> drawn(tree.size(), kNone);
  const auto visit = [&](const auto& self, std::uint32_t branch, std::uint32_t closed,
                         std::size_t level) -> void {
    const bool is_open = tree.is_within(scope, branch) || (level > 0 && level < depth);
    if (closed == kNone && (!is_open || tree[branch].kind == BranchKind::leaf)) closed = branch;
    drawn[branch] = closed;
    const std::size_t next_level = level > 0 || branch == scope ? level + 1 : 0;
    for (const std::uint32_t child : tree[branch].children) self(self, child, closed, next_level);
  };
  visit(visit, ScopeTree::kRoot, kNone, 0);
  return drawn;
}

}  // namespace

std::string scope_dot(const ScopeTree& tree, std::uint32_t scope, std::size_t depth) {
  const Graph& graph = tree.graph();
  const std::vector<std::uint32_t> drawn = drawn_branches(tree, scope, depth);
  std::set<std::uint32_t> boxes;
  for (const std::uint32_t branch : drawn) {
    if (branch != kNone && tree.is_within(branch, scope)) boxes.insert(branch);
  }
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> arrows;
  for (std::uint32_t index = 0; index < graph.nodes.size() && graph.nodes[index].kind == NodeKind::op;
       ++index) {
    const Node& node = graph.nodes[index];
    const std::uint32_t head = tree.leaf_of_operator(index);
    for (std::size_t edge = node.first_input; edge < node.first_input + node.input_count; ++edge) {
      const std::uint32_t tail = tree.leaf_of_edge(edge);
      if (head == kNone || tail == kNone || drawn[head] == drawn[tail]) continue;
      if (!tree.is_within(head, scope) && !tree.is_within(tail, scope)) continue;
      ++arrows[{drawn[tail], drawn[head]}];
      boxes.insert({drawn[tail], drawn[head]});
    }
  }
  std::string dot = opening(scope == ScopeTree::kRoot ? graph.name : tree.path(scope));
  for (const std::uint32_t index : boxes) {
    const Branch& branch = tree[index];
    const std::string_view style = tree.is_within(index, scope) ? "solid" : "dashed";
    dot += branch.kind == BranchKind::leaf
               ? node_box(index, graph, graph.nodes[branch.node], style)
               : box(index, fmt::format("{}\n{}", branch.label, counted(branch.operators, "operator")),
                     tree.path(index), "box3d", style);
  }
  for (const auto& [ends, count] : arrows) {
    dot += fmt::format("  n{} -> n{}{};\n", ends.first, ends.second,
                       count > 1 ? fmt::format(" [label=\"{}x\"]", count) : "");
  }
  return dot + "}\n";
}

std::string neighbourhood_dot(const Graph& graph, std::uint32_t node, std::size_t hops) {
  std::vector<std::vector<std::uint32_t>> producers(graph.nodes.size());
  std::vector<std::vector<std::uint32_t>> consumers(graph.nodes.size());
  for (std::uint32_t index = 0; index < graph.nodes.size(); ++index) {
    for (const Edge& edge : graph.inputs_of(graph.nodes[index])) {
      if (edge.source == kNone) continue;
      producers[index].push_back(edge.source);
      consumers[edge.source].push_back(index);
    }
  }
  std::set<std::uint32_t> near = {node};
  for (const auto* neighbours : {&producers, &consumers}) {
    std::vector<std::uint32_t> front = {node};
    for (std::size_t hop = 0; hop < hops && !front.empty(); ++hop) {
      for (const std::uint32_t from : std::exchange(front, {})) {
        for (const std::uint32_t to : (*neighbours)[from]) {
          if (near.insert(to).second) front.push_back(to);
        }
      }
    }
  }
  std::string dot = opening(graph.nodes[node].name);
  for (const std::uint32_t index : near)
    dot += node_box(index, graph, graph.nodes[index], index == node ? "filled" : "solid");
  for (const std::uint32_t index : near) {
    for (const Edge& edge : graph.inputs_of(graph.nodes[index])) {
      if (near.contains(edge.source))
        dot += fmt::format("  n{} -> n{}{};\n", edge.source, index, edge.is_control ? " [style=dotted]" : "");
    }
  }
  return dot + "}\n";
}

}  // namespace npuscope::dump
