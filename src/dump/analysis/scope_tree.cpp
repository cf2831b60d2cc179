#include "dump/analysis/scope_tree.h"

#include <fmt/core.h>

#include "base/hash_map.h"
#include "base/text.h"

namespace npuscope::dump {

namespace {

constexpr std::size_t kSmallestGroup = 5;
// A scope of more parts than this keeps the rest in one label, so that walks over the tree stay shallow.
constexpr int kDeepestScope = 200;

std::uint64_t pair_key(std::uint32_t high, std::uint32_t low) { return std::uint64_t{high} << 32 | low; }

}  // namespace

class ScopeTree::Builder {
 public:
  explicit Builder(ScopeTree& tree) : tree_(tree), graph_(*tree.graph_), branches_(tree.branches_) {}

  void build() {
    branches_.reserve(2 * graph_.nodes.size());
    branches_.emplace_back();
    add_operators();
    add_copies(NodeKind::parameter);
    fold();
    add_copies(NodeKind::constant);
    for (std::uint32_t index = 1; index < branches_.size(); ++index) {
      branches_[branches_[index].parent].children.push_back(index);
    }
    for (const std::uint32_t leaf : tree_.operator_leaves_) {
      for (std::uint32_t branch = leaf; branch != kNone; branch = branches_[branch].parent)
        ++branches_[branch].operators;
    }
  }

 private:
  std::uint32_t add(Branch branch) {
    branches_.push_back(std::move(branch));
    return static_cast<std::uint32_t>(branches_.size() - 1);
  }

  std::uint32_t scope_branch(std::string_view scope, int depth = 1) {
    if (scope.empty()) return kRoot;
    if (const auto found = scopes_.find(scope); found != scopes_.end()) return found->second;
    const std::size_t slash = depth < kDeepestScope ? scope.rfind('/') : std::string_view::npos;
    const std::uint32_t parent =
        slash == std::string_view::npos ? kRoot : scope_branch(scope.substr(0, slash), depth + 1);
    return scopes_[scope] = add({.label = scope.substr(slash + 1), .parent = parent});
  }

  void add_operators() {
    for (const Node& node : graph_.nodes) {
      if (node.kind != NodeKind::op) break;
      const auto index = static_cast<std::uint32_t>(tree_.operator_leaves_.size());
      tree_.operator_leaves_.push_back(node.name.empty()
                                           ? kNone
                                           : add({.label = node.name.substr(node.name.rfind('/') + 1),
                                                  .kind = BranchKind::leaf,
                                                  .parent = scope_branch(node.scope),
                                                  .node = index}));
    }
    for (const Edge& edge : graph_.edges) {
      const bool is_operator = edge.source < tree_.operator_leaves_.size();
      tree_.edge_leaves_.push_back(is_operator ? tree_.operator_leaves_[edge.source] : kNone);
    }
  }

  void add_copies(NodeKind kind) {
    HashMap<std::uint64_t, std::uint32_t> copies;
    for (std::size_t consumer = 0; consumer < tree_.operator_leaves_.size(); ++consumer) {
      if (tree_.operator_leaves_[consumer] == kNone) continue;
      const Node& node = graph_.nodes[consumer];
      const std::uint32_t parent = branches_[tree_.operator_leaves_[consumer]].parent;
      for (std::size_t edge = node.first_input; edge < node.first_input + node.input_count; ++edge) {
        const std::uint32_t source = graph_.edges[edge].source;
        if (source == kNone || graph_.nodes[source].kind != kind) continue;
        const auto [copy, is_new] = copies.try_emplace(pair_key(parent, source));
        if (is_new) {
          copy.value() = add({.label = graph_.nodes[source].name,
                              .kind = BranchKind::leaf,
                              .parent = parent,
                              .node = source});
        }
        tree_.edge_leaves_[edge] = copy->second;
      }
    }
  }

  // Groups are numbered in the order in which their first members appear.
  void fold() {
    struct Alike {
      std::size_t count = 0;
      std::uint32_t group = kNone;
    };
    StringPool types;
    HashMap<std::uint64_t, std::uint32_t> alike_index;
    std::vector<Alike> alikes;
    std::vector<std::pair<std::uint32_t, std::uint32_t>> leaves;
    for (std::uint32_t index = 0; index < branches_.size(); ++index) {
      const Branch& leaf = branches_[index];
      if (leaf.kind != BranchKind::leaf) continue;
      const auto type = static_cast<std::uint32_t>(types.intern(graph_.nodes[leaf.node].type));
      const auto [found, is_new] = alike_index.try_emplace(pair_key(leaf.parent, type), alikes.size());
      if (is_new) alikes.emplace_back();
      ++alikes[found->second].count;
      leaves.emplace_back(index, found->second);
    }
    std::size_t group_count = 0;
    for (const auto& [leaf, index] : leaves) {
      Alike& alike = alikes[index];
      if (alike.count < kSmallestGroup) continue;
      if (alike.group == kNone) {
        const StringId label = tree_.group_labels_.intern(
            fmt::format("{}[{}]_{}", graph_.nodes[branches_[leaf].node].type, alike.count, group_count++));
        alike.group = add({.label = tree_.group_labels_[label],
                           .kind = BranchKind::group,
                           .parent = branches_[leaf].parent});
      }
      branches_[leaf].parent = alike.group;
    }
  }

  ScopeTree& tree_;
  const Graph& graph_;
  std::vector<Branch>& branches_;
  HashMap<std::string_view, std::uint32_t> scopes_;
};

ScopeTree::ScopeTree(const Graph& graph) : graph_(&graph) { Builder(*this).build(); }

std::string ScopeTree::path(std::uint32_t branch) const {
  std::string text(branches_[branch].label);
  while (branch != kRoot && (branch = branches_[branch].parent) != kRoot) {
    text.insert(0, 1, '/').insert(0, branches_[branch].label);
  }
  return text;
}

std::vector<std::uint32_t> ScopeTree::find(std::string_view wanted) const {
  if (wanted.ends_with('/')) wanted.remove_suffix(1);
  if (wanted.empty()) return {kRoot};
  std::vector<std::uint32_t> endings;
  for (std::uint32_t index = 1; index < branches_.size(); ++index) {
    if (branches_[index].kind == BranchKind::leaf || !wanted.ends_with(branches_[index].label)) continue;
    const std::string whole = path(index);
    if (whole == wanted) return {index};
    if (whole.ends_with('/' + std::string(wanted))) endings.push_back(index);
  }
  return endings;
}

bool ScopeTree::is_within(std::uint32_t branch, std::uint32_t ancestor) const {
  while (branch != kNone && branch != ancestor) branch = branches_[branch].parent;
  return branch == ancestor;
}

}  // namespace npuscope::dump
