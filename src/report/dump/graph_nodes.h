#pragma once

#include <span>

#include "base/value.h"
#include "dump/graph.h"

namespace npuscope::report {

// The graphs' nodes, scopes and edges, in the form of a dump's `entries`. It points into the graphs.
Value graph_nodes(std::span<const dump::Graph> graphs);

}  // namespace npuscope::report
