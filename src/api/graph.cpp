#include "api/graph.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "api/graph_pages.h"
#include "api/rank_steps.h"
#include "base/error.h"
#include "base/hash_map.h"
#include "base/text.h"
#include "dump/analysis/graph_drawing.h"
#include "dump/analysis/node_search.h"
#include "dump/read/mindspore/graph_file.h"
#include "dump/read/mindspore/layout.h"
#include "io/folder.h"
#include "io/output.h"

namespace npuscope::api {

namespace {

using namespace dump;

constexpr std::size_t kCandidatesShown = 10;
constexpr std::size_t kTypesShown = 5;

// Each rank has graphs of its own, mostly alike.
std::vector<std::filesystem::path> files_of_rank(const GraphOptions& options, Answer& answer) {
  const auto source = mindspore::find_graph_dump(options.path);
  if (!source)
    throw input_error(options.path, "holds no graph; give a MindSpore dump, a .pb graph or a folder of them");
  const auto device = std::ranges::find_if(source->devices, [&](const mindspore::Device& candidate) {
    return options.rank ? candidate.rank == *options.rank : !candidate.graph_files.empty();
  });
  if (device == source->devices.end() && options.rank) {
    throw input_error(options.path,
                      fmt::format("has no rank {}; `npuscope info` lists its ranks", *options.rank));
  }
  if (device == source->devices.end() || device->graph_files.empty()) {
    throw input_error(
        options.path,
        "is a dump without graph files; run with MindSpore's save_graphs option and give a .pb file of that");
  }
  answer.facts.set("rank", device->rank);
  if (source->devices.size() > 1 && !options.dot) {
    answer.say(
        fmt::format("Rank {}, one of {}; --rank chooses another.", device->rank, source->devices.size()),
        Tone::quiet);
  }
  return device->graph_files;
}

std::vector<Graph> load_graphs(const GraphOptions& options, Answer& answer) {
  require_readable(options.path);
  auto files = mindspore::graph_files(options.path);
  if (files.empty()) files = files_of_rank(options, answer);
  std::vector<Graph> graphs = mindspore::read_graphs(files, answer.losses);
  if (graphs.empty()) throw input_error(files.front(), answer.losses.entries().front().detail);
  if (!options.graph) return graphs;
  std::vector<std::string> names(graphs.size());
  std::ranges::transform(graphs, names.begin(), &Graph::name);
  std::erase_if(graphs, [&](const Graph& graph) { return graph.id != options.graph; });
  if (graphs.empty())
    throw input_error(options.path,
                      fmt::format("has no graph {}; it has {}", *options.graph, fmt::join(names, ", ")));
  return graphs;
}

// The commonest first.
std::vector<std::pair<std::string_view, std::size_t>> count_types(const Graph& graph) {
  HashMap<std::string_view, std::size_t> counts;
  for (const Node& node : graph.nodes) {
    if (node.kind == NodeKind::op && !node.type.empty()) ++counts[node.type];
  }
  std::vector<std::pair<std::string_view, std::size_t>> types(counts.begin(), counts.end());
  std::ranges::sort(types, {}, [](const auto& type) { return std::pair(~type.second, type.first); });
  return types;
}

void summarise(const std::vector<Graph>& graphs, bool is_shown, Answer& answer) {
  Value::Array facts;
  for (const Graph& graph : graphs) {
    Value::Object types;
    std::vector<std::string> commonest;
    for (const auto& [type, count] : count_types(graph)) {
      types.push_back({std::string(type), count});
      if (commonest.size() < kTypesShown)
        commonest.push_back(fmt::format("{} {}", with_thousands(count), type));
    }
    const std::size_t nodes = graph.count(NodeKind::op);
    const std::size_t parameters = graph.count(NodeKind::parameter);
    const std::size_t constants = graph.count(NodeKind::constant);
    facts.push_back(Value()
                        .set("name", graph.name)
                        .set("nodes", nodes)
                        .set("parameters", parameters)
                        .set("constants", constants)
                        .set("edges", graph.edges.size())
                        .set("id", graph.id)
                        .set("root_id", graph.root_id)
                        .set("file", graph.file.string())
                        .set("types", std::move(types)));
    if (!is_shown) continue;
    answer.say(fmt::format("{}: {}, {}, {}", graph.name, counted(nodes, "node"),
                           counted(parameters, "parameter"), counted(constants, "constant")));
    if (!commonest.empty())
      answer.say(fmt::format("  commonest: {}", fmt::join(commonest, ", ")), Tone::quiet);
  }
  answer.facts.set("graphs", std::move(facts));
}

Error ambiguity(std::string_view wanted, std::string_view noun, const std::vector<std::string>& candidates) {
  const auto shown = std::span(candidates).first(std::min(candidates.size(), kCandidatesShown));
  return usage_error(fmt::format("'{}' fits {}; give more of the name, or --graph:\n  {}", wanted,
                                 counted(candidates.size(), noun), fmt::join(shown, "\n  ")));
}

// By its whole name, else by its last parts, else by any part.
NodeInGraph find_node(const std::vector<Graph>& graphs, const GraphOptions& options) {
  for (const int looseness : {0, 1, 2}) {
    NodeInGraph found;
    std::vector<std::string> names;
    for (const Graph& graph : graphs) {
      for (const std::uint32_t node : looseness < 2 ? nodes_named(graph, options.node, looseness == 1)
                                                    : search_nodes(graph, {options.node})) {
        found = {&graph, node};
        names.push_back(fmt::format("{} in {}", graph.nodes[node].name, graph.name));
      }
    }
    if (names.size() == 1) return found;
    if (!names.empty()) throw ambiguity(options.node, "node", names);
  }
  throw input_error(options.path, fmt::format("has no node '{}'; search with --name", options.node));
}

std::vector<ScopeInTree> find_scopes(const std::vector<ScopeTree>& trees, const GraphOptions& options) {
  std::vector<ScopeInTree> scopes;
  for (const ScopeTree& tree : trees) {
    for (const std::uint32_t branch : tree.find(options.scope)) scopes.push_back({&tree, branch});
  }
  if (scopes.empty())
    throw input_error(options.path,
                      fmt::format("has no scope '{}'; without --scope they are listed", options.scope));
  return scopes;
}

std::vector<NodeInGraph> search(const std::vector<ScopeInTree>& scopes, const GraphOptions& options) {
  NodeQuery query{.name = options.name, .type = options.type, .source = options.source};
  if (!options.category.empty()) {
    const auto category = std::ranges::find(kCategoryNames, to_lower(options.category));
    if (category == kCategoryNames.end())
      throw usage_error(fmt::format("--category is one of {}", fmt::join(kCategoryNames, ", ")));
    query.category = static_cast<Category>(category - kCategoryNames.begin());
  }
  std::vector<NodeInGraph> matches;
  for (auto scope = scopes.begin(); scope != scopes.end();) {
    const ScopeTree& tree = *scope->tree;
    std::vector<bool> is_inside(tree.graph().nodes.size(), options.scope.empty());
    for (; scope != scopes.end() && scope->tree == &tree; ++scope) {
      for (std::uint32_t branch = 0; branch < tree.size() && !options.scope.empty(); ++branch) {
        if (tree[branch].node != kNone && tree.is_within(branch, scope->branch))
          is_inside[tree[branch].node] = true;
      }
    }
    for (const std::uint32_t node : search_nodes(tree.graph(), query)) {
      if (is_inside[node]) matches.push_back({&tree.graph(), node});
    }
  }
  return matches;
}

void deliver_dot(std::string dot, const GraphOptions& options, Answer& answer) {
  answer.facts.set("dot", dot);
  if (options.output.empty()) {
    dot.pop_back();
    return answer.say(std::move(dot));
  }
  if (options.output.extension() == ".pb")
    throw usage_error("--output would replace a graph; give it a .dot file");
  require_outside(options.output, options.path);
  OutputSet outputs;
  write_file(outputs, options.output, dot);
  outputs.commit();
  answer.say(fmt::format("Wrote {0}; draw it with: dot -Tsvg -O {0}", options.output.string()));
}

}  // namespace

std::vector<Graph> graphs_of(const GraphOptions& options) {
  Answer unused;
  return load_graphs(options, unused);
}

Answer graph(const GraphOptions& options) {
  const bool is_search =
      !options.name.empty() || !options.type.empty() || !options.category.empty() || !options.source.empty();
  const bool is_drawing = options.dot || !options.output.empty();
  if ((is_search || options.lines) && (is_drawing || !options.node.empty())) {
    throw usage_error("a search or --lines cannot be combined with --node or --dot");
  }
  if (options.depth && *options.depth < 1) throw usage_error("--depth is at least 1");
  const std::optional<std::size_t> depth = options.depth;

  Answer answer;
  const std::vector<Graph> graphs = load_graphs(options, answer);
  summarise(graphs,
            !is_search && !is_drawing && !options.lines && options.node.empty() && options.scope.empty(),
            answer);
  if (!options.node.empty()) {
    const NodeInGraph found = find_node(graphs, options);
    if (is_drawing) {
      deliver_dot(neighbourhood_dot(*found.graph, found.node, depth.value_or(2)), options, answer);
    } else {
      show_node(found, answer);
    }
    return answer;
  }
  const std::vector<ScopeTree> trees(graphs.begin(), graphs.end());
  const std::vector<ScopeInTree> scopes = find_scopes(trees, options);
  if (is_drawing) {
    std::string dot;
    for (const auto& [tree, branch] : scopes)
      dot += scope_dot(*tree, branch, depth.value_or(branch == ScopeTree::kRoot ? 2 : 1));
    deliver_dot(std::move(dot), options, answer);
  } else if (options.lines) {
    show_source_lines(search(scopes, options), answer);
  } else if (is_search) {
    show_matches(search(scopes, options), answer);
  } else {
    show_scopes(scopes, depth, answer);
  }
  return answer;
}

}  // namespace npuscope::api
