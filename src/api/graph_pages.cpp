#include "api/graph_pages.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "base/text.h"
#include "dump/analysis/node_search.h"
#include "dump/source_stack.h"

namespace npuscope::api {

namespace {

using namespace dump;

constexpr std::size_t kTreeLinesOnAScreen = 60;
constexpr std::size_t kRowsShown = 200;
constexpr std::size_t kNodesInATask = 1024;

// "float32[2, 4], uint8".
std::string outputs_text(const NodeDetails& details) {
  if (!details.value.empty()) return details.value;
  std::string text;
  for (const ValueType& type : details.outputs) text += (text.empty() ? "" : ", ") + type_text(type);
  return text;
}

void show_rows(const Table& table, const std::vector<std::string_view>& columns, Answer& answer) {
  if (table.row_count() > 0) answer.show(table.head(kRowsShown, columns));
  if (table.row_count() > kRowsShown) {
    answer.say(
        fmt::format("  and {} more; --json lists them all", with_thousands(table.row_count() - kRowsShown)),
        Tone::quiet);
  }
}

struct TreeRow {
  std::string graph;
  std::string name;
  std::string type;
  std::size_t depth = 0;
  std::size_t children = 0;
  std::size_t operators = 0;
};

// Groups open only when the user asks for a depth, or for the group itself.
std::size_t depth_that_fits(const std::vector<ScopeInTree>& scopes) {
  std::vector<ScopeInTree> level = scopes;
  std::size_t lines = 0;
  for (std::size_t depth = 0;; ++depth) {
    std::vector<ScopeInTree> next;
    for (const auto& [tree, branch] : level) {
      if (depth > 0 && (*tree)[branch].kind == BranchKind::group) continue;
      for (const std::uint32_t child : (*tree)[branch].children) next.push_back({tree, child});
    }
    lines += next.size();
    if (next.empty() || lines > kTreeLinesOnAScreen) return std::max<std::size_t>(depth, 1);
    level = std::move(next);
  }
}

class TreeListing {
 public:
  TreeListing(std::size_t depth, bool opens_groups, Answer& answer)
      : depth_(depth), opens_groups_(opens_groups), answer_(answer) {}

  void add_children(const ScopeTree& tree, std::uint32_t parent, std::size_t level) {
    for (const std::uint32_t index : tree[parent].children) {
      const Branch& branch = tree[index];
      const Node* const node = branch.kind == BranchKind::leaf ? &tree.graph().nodes[branch.node] : nullptr;
      const std::string_view type = node != nullptr                    ? node->type
                                    : branch.kind == BranchKind::group ? "group"
                                                                       : "scope";
      rows.push_back({tree.graph().name, tree.path(index), std::string(type), level, branch.children.size(),
                      branch.operators});
      const std::string remark = node != nullptr        ? outputs_text(tree.graph().describe(*node))
                                 : branch.operators > 0 ? '(' + counted(branch.operators, "operator") + ')'
                                                        : "";
      answer_.say(fmt::format("{:{}}{}{}{}{}", "", 2 * level, branch.label, node != nullptr ? "" : "/",
                              remark.empty() ? "" : "  ", remark),
                  node != nullptr && node->kind != NodeKind::op ? Tone::quiet : Tone::plain);
      if (level < depth_ && (opens_groups_ || branch.kind != BranchKind::group))
        add_children(tree, index, level + 1);
    }
  }

  std::vector<TreeRow> rows;

 private:
  std::size_t depth_;
  bool opens_groups_;
  Answer& answer_;
};

struct NodeRow {
  std::string graph;
  std::string name;
  std::string type;
  std::string_view category;
  std::string outputs;
  std::string source;
};

NodeRow row_of(const Graph& graph, std::uint32_t index) {
  if (index == kNone) return {.graph = graph.name, .name = "(absent from the file)"};
  const Node& node = graph.nodes[index];
  return {graph.name,
          std::string(node.name),
          std::string(node.type),
          category_name(node.category),
          outputs_text(graph.describe(node)),
          source_line(node)};
}

Table node_table(std::string name, std::string meaning, std::vector<NodeRow> rows) {
  return TableOf<NodeRow>(std::move(name), std::move(meaning), std::move(rows))
      .add({"graph", "The graph that holds the node"}, &NodeRow::graph)
      .add({"name", "Its full name"}, &NodeRow::name)
      .add({"type", "Its operator type, or Parameter or Constant"}, &NodeRow::type)
      .add({"category", "weight, gradient, activation or other"}, &NodeRow::category)
      .add({"outputs", "The type and shape of each output, or a constant's value"}, &NodeRow::outputs)
      .add({"source", "The innermost line of the user's code that made it"}, &NodeRow::source)
      .table();
}

void show_neighbours(const std::string& key, std::string heading, std::vector<NodeRow> rows, Value& facts,
                     Answer& answer) {
  const Table table = node_table(key, heading, std::move(rows));
  facts.set(key, table);
  if (table.row_count() > 0) answer.say(std::move(heading), Tone::heading);
  show_rows(table, {"name", "type", "outputs"}, answer);
}

Value show_stacks(const Node& node, Answer& answer) {
  Value::Array stacks;
  for (const SourceStack& stack : source_stacks(node.source_text)) {
    answer.say(
        stack.is_of_forward ? "Stack of its forward operator, innermost first" : "Stack, innermost first",
        Tone::heading);
    Value::Array frames;
    for (const SourceFrame& frame : stack.frames) {
      answer.say(fmt::format("  {}:{}  {}", frame.file, frame.line, frame.code),
                 distance_from_user(frame.file) == 0 ? Tone::plain : Tone::quiet);
      frames.push_back(Value()
                           .set("file", frame.file)
                           .set("line", frame.line)
                           .set("function", frame.function)
                           .set("code", frame.code));
    }
    stacks.push_back(Value().set("of_forward", stack.is_of_forward).set("frames", std::move(frames)));
  }
  return stacks;
}

}  // namespace

void show_scopes(const std::vector<ScopeInTree>& scopes, std::optional<std::size_t> depth, Answer& answer) {
  TreeListing listing(depth ? *depth : depth_that_fits(scopes), depth.has_value(), answer);
  for (const auto& [tree, branch] : scopes) {
    answer.say(
        fmt::format("{} {}", tree->graph().name, branch == ScopeTree::kRoot ? "scopes" : tree->path(branch)),
        Tone::heading);
    listing.add_children(*tree, branch, 1);
  }
  answer.facts.set(
      "tree", TableOf<TreeRow>("tree", "Scopes and nodes, each before its children", std::move(listing.rows))
                  .add({"graph", "The graph that holds it"}, &TreeRow::graph)
                  .add({"name", "Its path in the tree"}, &TreeRow::name)
                  .add({"type", "scope, group, or the node's type"}, &TreeRow::type)
                  .add({"depth", "Levels below the scope that was asked for"}, &TreeRow::depth)
                  .add({"children", "What it holds directly"}, &TreeRow::children)
                  .add({"operators", "Operators in it and below"}, &TreeRow::operators)
                  .table());
}

void show_matches(const std::vector<NodeInGraph>& matches, Answer& answer) {
  std::vector<NodeRow> rows(matches.size());
  parallel_ranges(rows.size(), kNodesInATask, [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row)
      rows[row] = row_of(*matches[row].graph, matches[row].node);
  });
  std::vector<std::string_view> columns = {"name", "type", "outputs"};
  if (!matches.empty() && matches.front().graph != matches.back().graph)
    columns.insert(columns.begin(), "graph");
  if (std::ranges::any_of(rows, [](const NodeRow& row) { return !row.source.empty(); }))
    columns.emplace_back("source");
  const Table table = node_table("matches", "The nodes that meet the search", std::move(rows));
  answer.facts.set("matches", table);
  answer.say(counted(matches.size(), "node") + " found", Tone::heading);
  show_rows(table, columns, answer);
}

void show_source_lines(const std::vector<NodeInGraph>& nodes, Answer& answer) {
  struct LineRow {
    std::string file;
    std::uint32_t line = 0;
    std::string code;
    std::size_t nodes = 0;
  };
  std::map<std::pair<std::string_view, std::uint32_t>, LineRow> lines;
  for (const auto& [graph, node] : nodes) {
    const std::vector<SourceStack> stacks = source_stacks(graph->nodes[node].source_text);
    if (const SourceFrame* frame = own_frame(stacks)) {
      LineRow& row = lines[{frame->file, frame->line}];
      if (row.nodes++ == 0) row = {std::string(frame->file), frame->line, std::string(frame->code), 1};
    }
  }
  std::vector<LineRow> rows;
  rows.reserve(lines.size());
  for (auto& [place, row] : lines) rows.push_back(std::move(row));
  const Table table = TableOf<LineRow>("lines", "The source lines that made nodes", std::move(rows))
                          .add({"file", "The source file"}, &LineRow::file)
                          .add({"line", "The line in it"}, &LineRow::line)
                          .add({"nodes", "The nodes that it made, their gradients included"}, &LineRow::nodes)
                          .add({"code", "The line's text"}, &LineRow::code)
                          .table();
  answer.facts.set("lines", table);
  answer.say(counted(table.row_count(), "source line"), Tone::heading);
  show_rows(table, {}, answer);
}

void show_node(const NodeInGraph& found, Answer& answer) {
  const Graph& graph = *found.graph;
  const Node& node = graph.nodes[found.node];
  const NodeDetails details = graph.describe(node);
  const NodeRow row = row_of(graph, found.node);
  answer.say(row.name, Tone::heading);
  answer.say(fmt::format("  {} in {}{}{}", row.type, graph.name, row.outputs.empty() ? "" : ", gives ",
                         row.outputs));
  if (!row.source.empty()) answer.say("  from " + row.source);
  Value facts;
  facts.set("graph", graph.name).set("name", row.name).set("type", row.type).set("scope", node.scope);
  facts.set("category", row.category).set("source", row.source);
  facts.set("is_graph_output", std::ranges::count(graph.outputs, found.node) > 0);
  if (node.kind == NodeKind::constant) facts.set("value", details.value);

  Value::Array outputs;
  for (const ValueType& type : details.outputs)
    outputs.push_back(Value().set("dtype", type.dtype).set("shape", type.shape));
  facts.set("outputs", std::move(outputs));

  std::vector<NodeRow> inputs;
  for (const Edge& edge : graph.inputs_of(node)) inputs.push_back(row_of(graph, edge.source));
  show_neighbours("inputs", "Inputs", std::move(inputs), facts, answer);
  std::vector<NodeRow> consumers;
  for (std::uint32_t index = 0; index < graph.nodes.size(); ++index) {
    if (std::ranges::count(graph.inputs_of(graph.nodes[index]), found.node, &Edge::source) > 0)
      consumers.push_back(row_of(graph, index));
  }
  show_neighbours("consumers", "Used by", std::move(consumers), facts, answer);

  Value attributes = Value::Object();
  if (!details.attributes.empty()) answer.say("Attributes", Tone::heading);
  for (const auto& [name, value] : details.attributes) {
    attributes.set(name, value);
    answer.say(fmt::format("  {} = {}", name, value));
  }
  answer.facts.set("node",
                   facts.set("attributes", std::move(attributes)).set("stacks", show_stacks(node, answer)));
}

}  // namespace npuscope::api
