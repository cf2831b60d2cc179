#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/hash_map.h"
#include "base/losses.h"
#include "dump/graph.h"
#include "dump/read/mindspore/layout.h"

namespace npuscope::dump::mindspore {

// What a device's graphs and execution orders know of one node.
struct KnownNode {
  std::string_view name;
  // The `common_spelling` that its files go by.
  std::string_view spelling;
  // Null if only an execution order lists it.
  const Graph* graph = nullptr;
  std::uint32_t node = kNone;
  // In the execution order, if there is one.
  std::uint32_t position = kNone;
};

// One spelling for all that versions give a name: '_' for "--" and for each of '/', '\', '.' and ' '.
std::string_view common_spelling(std::string_view name, std::string& storage);

// Finds the node that a file or a row names.
class NodeIndex {
 public:
  explicit NodeIndex(const Device& device);
  NodeIndex(const NodeIndex&) = delete;
  NodeIndex& operator=(const NodeIndex&) = delete;

  // `spelling` is a `common_spelling` of the whole name or of its last part. It is sought in the graph
  // `root` and its parts, or, if no file describes that graph, in all.
  const KnownNode* find(std::uint32_t root, NodeKind kind, std::string_view spelling) const;

  // Lets go of the graph files' pages, which are mostly stacks and count as resident once they are read.
  void release_pages() const;

  const std::vector<Graph>& graphs() const { return graphs_; }
  const Losses& losses() const { return losses_; }

 private:
  struct Names {
    std::uint32_t root = kNone;
    std::vector<KnownNode> nodes;
    // Into `nodes`, for each NodeKind. A last part that several nodes share gives kNone.
    std::array<HashMap<std::string_view, std::uint32_t>, 3> by_spelling;
  };

  std::uint32_t add(Names& names, NodeKind kind, std::string_view stored_name, KnownNode node);
  std::string_view keep(std::string_view text);
  void add_graph(const Graph& graph);
  void add_execution_order(std::uint32_t graph, const std::filesystem::path& file);

  std::vector<Graph> graphs_;
  std::map<std::uint32_t, Names> names_;
  std::pmr::monotonic_buffer_resource texts_;
  std::string scratch_;
  Losses losses_;
};

// A device's index, built when a step first needs it. Any number of threads may share it.
class LazyIndex {
 public:
  // Unless it is kept, it is built again whenever no step has been using it.
  LazyIndex(const Device& device, bool is_kept) : device_(device), is_kept_(is_kept) {}
  std::shared_ptr<const NodeIndex> get();

 private:
  const Device& device_;
  bool is_kept_;
  std::mutex mutex_;
  std::weak_ptr<const NodeIndex> in_use_;
  std::shared_ptr<const NodeIndex> kept_;
};

}  // namespace npuscope::dump::mindspore
