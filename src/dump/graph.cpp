#include "dump/graph.h"

#include <algorithm>

#include "base/text.h"

namespace npuscope::dump {

namespace {

// Ends the walk along a damaged graph's cycle.
constexpr int kLongestForwardingChain = 10'000;

bool selects_from_tuple(std::string_view type) { return type == "TupleGetItem" || type == "tuple_getitem"; }
bool makes_tuple(std::string_view type) { return type == "MakeTuple" || type == "make_tuple"; }
bool forwards_first_input(std::string_view type) { return type == "Depend" || type == "Load"; }

}  // namespace

std::string type_text(const ValueType& type) {
  return std::string(type.dtype) + (type.shape && !type.shape->empty() ? shape_text(*type.shape) : "");
}

bool is_virtual_type(std::string_view type) {
  return selects_from_tuple(type) || makes_tuple(type) || forwards_first_input(type) || type == "UpdateState";
}

std::size_t Graph::count(NodeKind kind) const { return std::ranges::count(nodes, kind, &Node::kind); }

std::optional<std::uint32_t> Graph::selected_slot(const Node& node) const {
  if (!selects_from_tuple(node.type) || node.input_count < 2) return std::nullopt;
  const std::uint32_t index = inputs_of(node)[1].source;
  return index == kNone ? std::nullopt : parse_number<std::uint32_t>(describe(nodes[index]).value);
}

std::optional<NodeOutput> Graph::producer(const Node& node, std::uint32_t input) const {
  const auto source = [&](const Node& consumer, std::uint32_t index) {
    return index < consumer.input_count ? inputs_of(consumer)[index].source : kNone;
  };
  NodeOutput output{source(node, input)};
  for (int hop = 0; hop < kLongestForwardingChain && output.node != kNone; ++hop) {
    const Node& current = nodes[output.node];
    if (selects_from_tuple(current.type)) {
      const auto slot = selected_slot(current);
      if (!slot) return std::nullopt;
      output = {source(current, 0), *slot};
    } else if (makes_tuple(current.type)) {
      output = {source(current, output.slot)};
    } else if (forwards_first_input(current.type)) {
      output.node = source(current, 0);
    } else {
      return output;
    }
  }
  return std::nullopt;
}

void Graph::classify() {
  for (Node& node : nodes) {
    if (node.kind != NodeKind::op) break;
    node.category = operator_category(node.name, node.type);
    for (const Edge& edge : inputs_of(node)) {
      if (edge.source == kNone || nodes[edge.source].kind != NodeKind::parameter) continue;
      Node& parameter = nodes[edge.source];
      const bool is_optimiser = contains(node.scope, "optimizer-");
      if (!is_optimiser) parameter.category = parameter_category(parameter.name);
      parameter.is_state |= is_optimiser || node.type == "Load" || node.type.starts_with("Assign") ||
                            node.type.starts_with("Apply") || parameter.category == Category::weight;
    }
  }
}

}  // namespace npuscope::dump
