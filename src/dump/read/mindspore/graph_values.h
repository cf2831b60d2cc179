#pragma once

#include "dump/graph.h"

namespace npuscope::dump::mindspore {

// Decodes the types, attributes and value in a node's record. Damage ends it with what was read so far.
NodeDetails describe_node(const Node& node);

}  // namespace npuscope::dump::mindspore
