#pragma once

#include <cstdint>
#include <filesystem>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dump/dump.h"

// A compiled graph. Its texts are views of the file that it was read from, which it keeps alive.
namespace npuscope::dump {

enum class NodeKind : std::uint8_t { op, parameter, constant };

struct Node {
  // "Default/conv1-Conv2d/Conv2D-op12", "conv1.weight" or "cst3". A call of another graph has none.
  std::string_view name;
  // "Conv2D", "Parameter" or "Constant".
  std::string_view type;
  std::string_view scope;
  // A constant's other name, which its tensor file goes by: "Default--data-2".
  std::string_view stored_name;
  // Its source stacks as the framework printed them; see `source_stacks`.
  std::string_view source_text;
  // For `Graph::describe`.
  std::string_view record;
  std::uint32_t first_input = 0;
  std::uint32_t input_count = 0;
  NodeKind kind = NodeKind::op;
  Category category = Category::other;
  // A parameter that the step may overwrite, as against an input of the graph.
  bool is_state = false;
};

struct Edge {
  // kNone if the file does not hold it.
  std::uint32_t source = kNone;
  bool is_control = false;
};

struct ValueType {
  // "float32", "tuple", "monad".
  std::string_view dtype;
  // Absent for what is no tensor, and for the parts of a tuple. A negative size is dynamic.
  std::optional<Shape> shape;
};
// "float32[2, 4]".
std::string type_text(const ValueType& type);

struct Attribute {
  std::string_view name;
  std::string value;
};

// What few nodes are ever asked for, and so is decoded on demand.
struct NodeDetails {
  std::vector<ValueType> outputs;
  std::vector<Attribute> attributes;
  // Of a constant.
  std::string value;
};

struct NodeOutput {
  std::uint32_t node = kNone;
  std::uint32_t slot = 0;
};

struct Graph {
  std::filesystem::path file;
  std::string name;
  std::optional<std::uint32_t> id;
  // The graph that it is a part of, or itself.
  std::optional<std::uint32_t> root_id;
  // Operators in topological order, then parameters, then constants.
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::vector<std::uint32_t> outputs;
  NodeDetails (*describe)(const Node&) = nullptr;
  // The file, which all views point into.
  TensorBytes bytes;

  std::span<const Edge> inputs_of(const Node& node) const {
    return std::span(edges).subspan(node.first_input, node.input_count);
  }
  std::size_t count(NodeKind kind) const;
  // The tensor that an input stands for, behind the nodes that only select or forward one.
  std::optional<NodeOutput> producer(const Node& node, std::uint32_t input) const;
  // Which part of its first input a TupleGetItem takes. Nothing for any other node.
  std::optional<std::uint32_t> selected_slot(const Node& node) const;
  // Sets each node's category and `is_state`. For readers.
  void classify();
};

// Whether an operator of this type only selects, groups or orders values, and so launches no kernel.
bool is_virtual_type(std::string_view type);

}  // namespace npuscope::dump
