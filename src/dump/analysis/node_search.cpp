#include "dump/analysis/node_search.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

#include "base/hash_map.h"
#include "base/text.h"
#include "dump/source_stack.h"

namespace npuscope::dump {

namespace {

bool ends_with_parts(std::string_view path, std::string_view end) {
  if (!path.ends_with(end)) return false;
  const std::size_t start = path.size() - end.size();
  return start == 0 || path[start - 1] == '/' || path[start - 1] == '\\';
}

bool name_matches(std::string_view name, const std::string& wanted) {
  const std::string lower = to_lower(name);
  if (contains(lower, wanted)) return true;
  if (wanted.find_first_of("*?[") == std::string::npos) return false;
  return ::fnmatch(wanted.c_str(), lower.c_str(), 0) == 0 ||
         ::fnmatch(wanted.c_str(), lower.c_str() + (lower.rfind('/') + 1), 0) == 0;
}

bool source_matches(std::string_view source_text, std::string_view wanted) {
  const std::size_t colon = wanted.rfind(':');
  const auto line =
      colon == std::string_view::npos ? std::nullopt : parse_number<std::uint32_t>(wanted.substr(colon + 1));
  const auto matches = [&](const SourceFrame& frame) {
    if (!line) return contains(to_lower(frame.file), wanted) || contains(to_lower(frame.code), wanted);
    return frame.line <= *line && *line <= frame.last_line &&
           ends_with_parts(to_lower(frame.file), wanted.substr(0, colon));
  };
  return std::ranges::any_of(source_stacks(source_text), [&](const SourceStack& stack) {
    return std::ranges::any_of(stack.frames, matches);
  });
}

}  // namespace

std::vector<std::uint32_t> search_nodes(const Graph& graph, const NodeQuery& query) {
  const std::string name = to_lower(query.name);
  const std::string type = to_lower(query.type);
  const std::string source = to_lower(query.source);
  // Each layer of a model repeats the stacks of the first.
  HashMap<std::string_view, bool> source_verdicts;
  std::vector<std::uint32_t> found;
  for (std::uint32_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    if (node.name.empty() || (query.category && node.category != query.category)) continue;
    if (!type.empty() && to_lower(node.type) != type) continue;
    if (!name.empty() && !name_matches(node.name, name)) continue;
    if (!source.empty()) {
      const auto [verdict, is_new] = source_verdicts.try_emplace(node.source_text);
      if (is_new) verdict.value() = source_matches(node.source_text, source);
      if (!verdict->second) continue;
    }
    found.push_back(index);
  }
  return found;
}

std::vector<std::uint32_t> nodes_named(const Graph& graph, std::string_view name, bool by_last_part) {
  std::vector<std::uint32_t> found;
  for (std::uint32_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    if (by_last_part ? ends_with_parts(node.name, name) : node.name == name || node.stored_name == name) {
      found.push_back(index);
    }
  }
  // A Load may bear the name of its parameter.
  if (!found.empty() && graph.nodes[found.back()].kind == NodeKind::parameter) return {found.back()};
  return found;
}

std::string source_line(const Node& node) {
  const std::vector<SourceStack> stacks = source_stacks(node.source_text);
  const SourceFrame* const frame = own_frame(stacks);
  return frame != nullptr ? fmt::format("{}:{}", frame->file, frame->line) : std::string();
}

}  // namespace npuscope::dump
