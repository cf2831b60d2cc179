#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash_map.h"
#include "base/table.h"

namespace npuscope::report {

// Modules or scopes, each with totals of the entries in it and below. Row 0 is the root, and a parent
// comes before its children.
class ModuleTree {
 public:
  // `path` is "blocks.1.ln1" or "Default/conv1-Conv2d", and must outlive the tree. Returns its row.
  std::uint32_t add(std::string_view path, bool is_flagged = false, std::optional<double> error = {});
  Table table() const;

 private:
  struct Module {
    std::string label;
    std::string path;
    std::optional<std::uint32_t> parent;
    std::uint32_t entries = 0;
    std::uint32_t flagged = 0;
    std::optional<double> error;
  };
  std::uint32_t row_of(std::string_view path);

  std::vector<Module> modules_{Module{"all"}};
  HashMap<std::string_view, std::uint32_t> rows_;
};

}  // namespace npuscope::report
