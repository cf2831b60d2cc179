#pragma once

#include <string_view>

#include "dump/dump.h"

namespace npuscope::dump::msprobe {

// What "Functional.linear.6.forward" or "Module.blocks.1.ln1.LayerNorm.backward.0" says.
struct EntryName {
  // Without the call's number and direction.
  std::string_view op;
  // Of a module: "blocks.1.ln1" and "LayerNorm".
  std::string_view module_path;
  std::string_view module_class;
  EntryKind kind = EntryKind::op;
  Phase phase = Phase::forward;
};

EntryName parse_entry_name(std::string_view name);

// The name of a backward entry's forward call.
std::string forward_name(std::string_view backward_name);

}  // namespace npuscope::dump::msprobe
