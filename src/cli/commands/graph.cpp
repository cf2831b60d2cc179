#include "api/graph.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command graph_command() {
  const auto options = std::make_shared<api::GraphOptions>();
  return {
      .name = "graph",
      .summary = "Browse a MindSpore graph: scopes, nodes and source lines",
      .example = "npuscope graph dump --source lenet.py:49",
      .options =
          {
              {"PATH", &options->path, "A graph dump, a .pb graph, or a folder of them", true},
              {"--rank", &options->rank, "Whose graphs; by default the lowest rank that has any"},
              {"--graph", &options->graph, "Only the graph of this number"},
              {"--scope", &options->scope, "Only this scope, by its path or its last parts"},
              {"--depth", &options->depth, "Levels of the tree, or edges away from --node in a drawing"},
              {"--name,--search", &options->name, "Search: a part of the name, or a pattern with * and ?"},
              {"--type", &options->type, "Search: the operator type, or Parameter or Constant"},
              {"--category", &options->category, "Search: weight, gradient, activation or other"},
              {"--source", &options->source, "Search: FILE:LINE, or a part of a path or of a line's code"},
              {"--node", &options->node, "Show one node's inputs, outputs, attributes and stack"},
              {"--lines", &options->lines, "List the source lines, with the number of nodes of each"},
              {"--dot", &options->dot, "Print the scope, or the neighbourhood of --node, for Graphviz"},
              {"-o,--output", &options->output, "Write that drawing to a file"},
          },
      .run = [options] { return api::graph(*options); },
  };
}

const Registration kGraph(graph_command);

}  // namespace
}  // namespace npuscope::cli
