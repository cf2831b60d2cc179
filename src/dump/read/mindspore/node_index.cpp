#include "dump/read/mindspore/node_index.h"

#include <algorithm>

#include "dump/read/mindspore/file_name.h"
#include "dump/read/mindspore/graph_file.h"
#include "dump/read/mindspore/list_file.h"

namespace npuscope::dump::mindspore {

namespace {

constexpr std::string_view kOrderHeader = "NodeExecutionOrder";

std::size_t index_of(NodeKind kind) { return static_cast<std::size_t>(kind); }

}  // namespace

std::string_view common_spelling(std::string_view name, std::string& storage) {
  storage = name;
  for (char& character : storage) {
    const bool is_replaced = character == '/' || character == '\\' || character == '.' || character == ' ';
    character = is_replaced ? '_' : character;
  }
  replace_dashes(storage, '_');
  return storage;
}

NodeIndex::NodeIndex(const Device& device) {
  graphs_ = read_graphs(device.graph_files, losses_);
  for (const Graph& graph : graphs_) add_graph(graph);
  for (const auto& [graph, file] : device.execution_orders) add_execution_order(graph, file);
  release_pages();
}

void NodeIndex::release_pages() const {
  for (const Graph& graph : graphs_) graph.bytes.release(0, graph.bytes.view().size());
}

std::string_view NodeIndex::keep(std::string_view text) {
  char* const copy = static_cast<char*>(texts_.allocate(text.size(), 1));
  return {copy, text.copy(copy, text.size())};
}

std::uint32_t NodeIndex::add(Names& names, NodeKind kind, std::string_view stored_name, KnownNode node) {
  auto& by_spelling = names.by_spelling[index_of(kind)];
  const std::string_view spelling = common_spelling(stored_name, scratch_);
  if (const auto found = by_spelling.find(spelling); found != by_spelling.end() && found->second != kNone) {
    return found->second;
  }
  const auto index = static_cast<std::uint32_t>(names.nodes.size());
  node.spelling = keep(spelling);
  if (node.graph == nullptr) node.name = keep(node.name);
  names.nodes.push_back(node);
  by_spelling[node.spelling] = index;
  if (const std::size_t slash = node.name.rfind('/'); slash != std::string_view::npos) {
    const auto [last_part, is_new] = by_spelling.emplace(node.name.substr(slash + 1), index);
    if (!is_new) last_part.value() = kNone;
  }
  return index;
}

void NodeIndex::add_graph(const Graph& graph) {
  Names& names = names_[graph.id.value_or(kNone)];
  names.root = graph.root_id.value_or(kNone);
  names.nodes.reserve(graph.nodes.size());
  names.by_spelling[index_of(NodeKind::op)].reserve(2 * graph.count(NodeKind::op));
  for (std::uint32_t index = 0; index < graph.nodes.size(); ++index) {
    const Node& node = graph.nodes[index];
    // These have no file, and a Load may bear its parameter's name.
    if (node.name.empty() || is_virtual_type(node.type)) continue;
    const std::size_t data = node.stored_name.rfind("data-");
    if (data == std::string_view::npos) {
      add(names, node.kind, node.name, {.name = node.name, .graph = &graph, .node = index});
    } else {
      add(names, node.kind, node.stored_name.substr(data),
          {.name = node.stored_name, .graph = &graph, .node = index});
    }
  }
}

void NodeIndex::add_execution_order(std::uint32_t graph, const std::filesystem::path& file) {
  Names& names = names_.try_emplace(graph, Names{.root = graph}).first->second;
  std::uint32_t position = 0;
  for (const std::string& line : read_list_file(file, losses_)) {
    if (line.starts_with(kOrderHeader)) continue;
    const std::uint32_t index = add(names, NodeKind::op, line, {line});
    names.nodes[index].position = std::min(names.nodes[index].position, position++);
  }
}

const KnownNode* NodeIndex::find(std::uint32_t root, NodeKind kind, std::string_view spelling) const {
  const auto find_in = [&](const Names& names) {
    const auto& by_spelling = names.by_spelling[index_of(kind)];
    const auto found = by_spelling.find(spelling);
    return found == by_spelling.end() || found->second == kNone ? nullptr : &names.nodes[found->second];
  };
  const auto own = names_.find(root);
  if (const KnownNode* node = own == names_.end() ? nullptr : find_in(own->second)) return node;
  for (const auto& [id, names] : names_) {
    if (id == root || (own != names_.end() && names.root != root)) continue;
    if (const KnownNode* node = find_in(names)) return node;
  }
  return nullptr;
}

std::shared_ptr<const NodeIndex> LazyIndex::get() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const NodeIndex> index = in_use_.lock();
  if (!index) in_use_ = index = std::make_shared<const NodeIndex>(device_);
  if (is_kept_) kept_ = index;
  return index;
}

}  // namespace npuscope::dump::mindspore
