#include "dump/analysis/compare/call_names.h"

#include <fmt/format.h>

#include "dump/analysis/op_family.h"

namespace npuscope::dump {

namespace {

constexpr std::string_view kTopLayer = "TopLayer";

std::string joined(std::string_view path, std::string_view name) {
  return path.empty() || name.empty() ? fmt::format("{}{}", path, name) : fmt::format("{}.{}", path, name);
}

bool starts_with_path(std::string_view path, std::string_view start) {
  return path.starts_with(start) && (path.size() == start.size() || path[start.size()] == '.');
}

// Data-parallel, compiled and sharded models are wrapped in modules of these names.
std::string without_wrappers(std::string_view path) {
  std::string bare;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('.'));
    path.remove_prefix(std::min(part.size() + 1, path.size()));
    if (part != "module" && part != "_orig_mod" && !part.ends_with("_wrapped_module"))
      bare = joined(bare, part);
  }
  return bare;
}

}  // namespace

CallNames::Name CallNames::of(const Entry& entry) {
  if (entry.kind == EntryKind::value) {
    const std::uint64_t name = Hash()(dump_.strings[entry.name]);
    return {name, name};
  }
  const std::array key = {entry.op, entry.module_path};
  const auto found = known_.find(key);
  return found != known_.end() ? found->second : known_[key] = translate(entry);
}

CallNames::Name CallNames::translate(const Entry& entry) const {
  std::string_view op = dump_.strings[entry.op];
  const std::string_view path = dump_.strings[entry.module_path];
  const auto module_class = dump_.module_classes.find(entry.module_path);
  std::string module = mapped_layers(path);
  std::string class_name;
  if (module_class != dump_.module_classes.end()) {
    const std::string cell = mapped_cell(joined(module, dump_.strings[module_class->second]));
    const std::size_t class_start = cell.rfind('.') + 1;
    class_name = cell.substr(class_start);
    module = cell.substr(0, std::max<std::size_t>(class_start, 1) - 1);
  }
  if (entry.kind == EntryKind::module) {
    const std::uint64_t name = Hash()(joined(without_wrappers(module), is_fuzzy_ ? "" : class_name));
    return {name, name};
  }

  if (const auto api = mapping_.apis.find(op); api != mapping_.apis.end()) op = api->second.golden_op;
  std::string name(op);
  if (!mapping_.layers.empty()) {
    // A layer mapping may rename an API, and move it to another module.
    const std::string placed = mapped_layers(joined(path, op.substr(op.rfind('.') + 1)));
    name = placed.substr(placed.rfind('.') + 1);
    module = placed.substr(0, placed.size() - name.size());
  }
  if (is_fuzzy_) name = plain_name(name);
  return {Hash()(name), Hash()(fmt::format("{} {}", without_wrappers(module), name))};
}

std::string CallNames::mapped_cell(std::string name) const {
  for (const auto& [from, to] : mapping_.cells) {
    if (name == from) return to;
  }
  for (const auto& [from, to] : mapping_.cells) {
    if (const std::size_t at = name.find(from); at != std::string::npos) name.replace(at, from.size(), to);
  }
  return name;
}

// Each step of a path is renamed by the class of the module above it, with the longest key that fits.
std::string CallNames::mapped_layers(std::string_view path) const {
  if (mapping_.layers.empty()) return std::string(path);
  std::string mapped;
  for (std::size_t done = 0; done < path.size();) {
    const std::string_view rest = path.substr(done);
    std::string_view parent_class = kTopLayer;
    if (done > 0) {
      const auto known = dump_.module_classes.find(dump_.strings.find(path.substr(0, done - 1)));
      parent_class = known != dump_.module_classes.end() ? dump_.strings[known->second] : "";
    }
    std::string_view from = rest.substr(0, rest.find('.'));
    std::string_view to = from;
    if (const auto layer = mapping_.layers.find(parent_class); layer != mapping_.layers.end()) {
      for (const auto& [key, value] : layer->second) {
        if (key.size() >= from.size() && starts_with_path(rest, key))
          std::tie(from, to) = std::tie(key, value);
      }
    }
    mapped = joined(mapped, to);
    done += from.size() + 1;
  }
  return mapped;
}

}  // namespace npuscope::dump
