#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/string_pool.h"
#include "dump/graph.h"

namespace npuscope::dump {

enum class BranchKind : std::uint8_t {
  scope,
  // Five or more nodes of one type in one scope.
  group,
  leaf,
};

struct Branch {
  // "conv1-Conv2d", "MatMul[6]_5" or "Conv2D-op12".
  std::string_view label;
  BranchKind kind = BranchKind::scope;
  std::uint32_t parent = kNone;
  // Of a leaf. A parameter or a constant has one in each scope that uses it.
  std::uint32_t node = kNone;
  // In it and below.
  std::uint32_t operators = 0;
  std::vector<std::uint32_t> children;
};

// A graph's nodes by scope, folded and named as MindInsight shows them. The graph must outlive it.
class ScopeTree {
 public:
  static constexpr std::uint32_t kRoot = 0;

  explicit ScopeTree(const Graph& graph);

  const Graph& graph() const { return *graph_; }
  const Branch& operator[](std::uint32_t branch) const { return branches_[branch]; }
  std::size_t size() const { return branches_.size(); }
  // "Default/optimizer-Momentum/Parameter[18]_7".
  std::string path(std::uint32_t branch) const;
  // The scope or group with that path or, failing that, those whose path ends in these parts.
  std::vector<std::uint32_t> find(std::string_view wanted) const;
  bool is_within(std::uint32_t branch, std::uint32_t ancestor) const;

  // kNone for a node that has no name.
  std::uint32_t leaf_of_operator(std::uint32_t node) const { return operator_leaves_[node]; }
  // The leaf that one of the graph's edges starts from.
  std::uint32_t leaf_of_edge(std::size_t edge) const { return edge_leaves_[edge]; }

 private:
  class Builder;

  const Graph* graph_;
  std::vector<Branch> branches_;
  std::vector<std::uint32_t> operator_leaves_;
  std::vector<std::uint32_t> edge_leaves_;
  StringPool group_labels_;
};

}  // namespace npuscope::dump
