#include "report/dump/module_tree.h"

#include <algorithm>

#include "base/text.h"

namespace npuscope::report {

std::uint32_t ModuleTree::row_of(std::string_view path) {
  if (const auto known = rows_.find(path); known != rows_.end()) return known->second;
  constexpr std::size_t kDeepest = 64;
  const char separator = contains(path, "/") ? '/' : '.';
  std::uint32_t row = 0;
  for (std::size_t start = 0, depth = 1; start < path.size(); ++depth) {
    const std::size_t end =
        depth == kDeepest ? path.size() : std::min(path.find(separator, start), path.size());
    const auto [found, is_new] = rows_.try_emplace(path.substr(0, end), modules_.size());
    if (is_new)
      modules_.push_back({std::string(path.substr(start, end - start)), std::string(found->first), row});
    row = found->second;
    start = end + 1;
  }
  return row;
}

std::uint32_t ModuleTree::add(std::string_view path, bool is_flagged, std::optional<double> error) {
  const std::uint32_t row = row_of(path);
  for (std::optional<std::uint32_t> around = row; around; around = modules_[*around].parent) {
    Module& module = modules_[*around];
    ++module.entries;
    module.flagged += is_flagged ? 1 : 0;
    module.error = std::max(module.error, error);
  }
  return row;
}

Table ModuleTree::table() const {
  return TableOf<Module>("modules", "The modules or scopes", modules_)
      .add({"label", "The last part of its path"}, &Module::label)
      .add({"path", "All of it"}, &Module::path)
      .add({"parent", "The row of the module around it"}, &Module::parent)
      .add({"entries", "In it and below"}, &Module::entries)
      .add({"flagged", "Those of them that are in error, or put out NaN or infinity"}, &Module::flagged)
      .add({"error", "The largest of their errors"}, &Module::error)
      .table();
}

}  // namespace npuscope::report
