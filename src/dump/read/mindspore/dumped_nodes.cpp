#include "dump/read/mindspore/dumped_nodes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/large_vector.h"
#include "base/parallel.h"
#include "base/text.h"

namespace npuscope::dump::mindspore {

namespace {

constexpr std::string_view kNumberMark = "-op";
constexpr std::size_t kNodesInATask = 4096;

bool is_constant_name(std::string_view name) {
  const auto is_numbered = [&](std::string_view prefix) {
    return name.starts_with(prefix) && parse_number<std::uint32_t>(name.substr(prefix.size()));
  };
  return is_numbered("data-") || is_numbered("cst");
}

NodeKind kind_of(const Launch& launch, const FolderPlace& place) {
  const bool is_value =
      launch.op_type.empty() ? !contains(launch.op_name, "--") : launch.op_type == kParameterType;
  if (!is_value) return NodeKind::op;
  return place.holds_constants || is_constant_name(launch.op_name) ? NodeKind::constant : NodeKind::parameter;
}

// "Conv2D" of "Default--conv1-Conv2d--Conv2D-op12".
std::string_view type_in_name(std::string_view name) {
  name = name.substr(0, name.rfind(kNumberMark));
  const std::size_t dashes = name.rfind("--");
  return dashes == std::string_view::npos ? name : name.substr(dashes + 2);
}

std::string name_without_graph(const Launch& launch, NodeKind kind) {
  std::string name(launch.op_name);
  if (kind == NodeKind::constant) return name.starts_with("data-") ? "Default--" + name : name;
  replace_dashes(name, '/');
  return name;
}

DumpedNode identify(const Launch& launch, NodeKind kind, const KnownNode* known, const TensorFolder& folder) {
  DumpedNode node{.name = known != nullptr ? std::string(known->name) : name_without_graph(launch, kind),
                  .kind = kind,
                  .known = known,
                  .folder = &folder};
  if (kind == NodeKind::op) {
    node.type = launch.op_type.empty() ? type_in_name(launch.op_name) : launch.op_type;
    node.category = operator_category(node.name, node.type);
  } else if (kind == NodeKind::parameter) {
    node.type = kParameterType;
    node.category =
        node.graph_node() != nullptr ? node.graph_node()->category : parameter_category(node.name);
  } else {
    node.type = "Constant";
  }
  return node;
}

std::vector<std::span<StoredTensor>> runs_of_one_name(std::vector<StoredTensor>& tensors) {
  std::vector<std::span<StoredTensor>> runs;
  for (auto first = tensors.begin(); first != tensors.end(); first += std::ssize(runs.back())) {
    const Launch& launch = first->name.launch;
    runs.emplace_back(first, std::find_if(first + 1, tensors.end(), [&](const StoredTensor& tensor) {
                        return tensor.name.launch.op_name != launch.op_name ||
                               tensor.name.launch.op_type != launch.op_type;
                      }));
  }
  return runs;
}

class Grouping {
 public:
  Grouping(const NodeIndex& index, std::size_t most_nodes) : index_(index) {
    reserve_large(nodes, most_nodes);
    by_spelling_.reserve(most_nodes);
  }

  void add_folder(TensorFolder& folder) {
    std::vector<std::span<StoredTensor>> runs = runs_of_one_name(folder.tensors);
    std::vector<DumpedNode> named;
    reserve_large(named, runs.size());
    named.resize(runs.size());
    parallel_ranges(runs.size(), kNodesInATask, [&](std::size_t begin, std::size_t end) {
      std::string storage;
      for (std::size_t run = begin; run < end; ++run) {
        const Launch& launch = runs[run].front().name.launch;
        const NodeKind kind = kind_of(launch, folder.place);
        const KnownNode* const known =
            index_.find(folder.place.graph, kind, common_spelling(launch.op_name, storage));
        named[run] = identify(launch, kind, known, folder);
        for (StoredTensor& tensor : runs[run]) {
          tensor.folder = &folder.place.path;
          named[run].tensors.push_back(&tensor);
        }
      }
    });
    for (DumpedNode& node : named) merge(std::move(node));
  }

  std::vector<DumpedNode> nodes;

 private:
  // The graphs of a step share its parameters, but each has operators of its own.
  void merge(DumpedNode node) {
    const std::uint32_t graph = node.folder->place.graph;
    std::string_view key =
        node.known != nullptr
            ? node.known->spelling
            : keys_[keys_.intern(common_spelling(node.tensors.front()->name.launch.op_name, storage_))];
    while (true) {
      const auto [found, is_new] = by_spelling_.emplace(key, nodes.size());
      if (is_new) return nodes.push_back(std::move(node));
      DumpedNode& first = nodes[found->second];
      if (first.kind == node.kind &&
          (first.folder->place.graph == graph || node.kind == NodeKind::parameter)) {
        first.category = std::max(first.category, node.category);
        first.tensors.insert(first.tensors.end(), node.tensors.begin(), node.tensors.end());
        return;
      }
      node.name += fmt::format("@graph{}", graph == kNone ? 0 : graph);
      key = keys_[keys_.intern(node.name)];
    }
  }

  const NodeIndex& index_;
  std::string storage_;
  StringPool keys_;
  HashMap<std::string_view, std::size_t> by_spelling_;
};

// Leaves one tensor for each slot, and returns how many earlier launches' files or rows that dropped.
std::size_t keep_latest(DumpedNode& node) {
  const auto place = [](const StoredTensor* tensor) {
    return std::pair(tensor->name.role, tensor->name.slot);
  };
  // A whole file has more to say than its row of statistic.csv, and that more than a damaged file.
  const auto worth = [](const StoredTensor* tensor) {
    return tensor->file.empty() ? 1 : tensor->is_damaged ? 0 : 2;
  };
  std::ranges::sort(node.tensors, {}, [&](const StoredTensor* tensor) {
    return std::tuple(place(tensor), tensor->file.empty(), ~tensor->name.launch.timestamp, tensor->folder,
                      tensor);
  });
  std::size_t dropped = 0;
  std::size_t kept = 0;
  const StoredTensor* previous = nullptr;
  for (StoredTensor* tensor : node.tensors) {
    if (previous == nullptr || place(previous) != place(tensor)) {
      node.tensors[kept++] = tensor;
    } else if (previous->file.empty() == tensor->file.empty()) {
      dropped += node.kind == NodeKind::op ? 1 : 0;
    } else if (worth(tensor) > worth(node.tensors[kept - 1])) {
      node.tensors[kept - 1] = tensor;
    }
    previous = tensor;
  }
  node.tensors.resize(kept);
  node.timestamp = node.tensors.front()->name.launch.timestamp;
  return dropped;
}

// A record names the task and stream of the operator that overflowed, in its payload or in its own name.
void attach_overflows(const std::vector<TensorFolder>& folders, std::vector<DumpedNode>& nodes) {
  if (std::ranges::all_of(folders, [](const TensorFolder& folder) { return folder.overflows.empty(); }))
    return;
  std::multimap<std::uint32_t, std::size_t> by_task;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (nodes[index].kind == NodeKind::op)
      by_task.emplace(nodes[index].tensors.front()->name.launch.task, index);
  }
  for (const TensorFolder& folder : folders) {
    for (const OverflowRecord& record : folder.overflows) {
      const auto attach = [&](std::uint32_t task, std::optional<std::uint32_t> stream) {
        bool is_found = false;
        for (auto [match, end] = by_task.equal_range(task); match != end; ++match) {
          DumpedNode& node = nodes[match->second];
          const auto node_stream = node.tensors.front()->name.launch.stream;
          if (stream && node_stream && stream != node_stream) continue;
          if (folder.place.graph != kNone && folder.place.graph != node.folder->place.graph) continue;
          if (node.overflow == nullptr || record.report) node.overflow = &record;
          is_found = true;
        }
        return is_found;
      };
      const Launch& launch = record.launch;
      if ((record.report && attach(record.report->task, record.report->stream)) ||
          attach(launch.task, launch.stream)) {
        continue;
      }
      nodes.push_back(
          {.name = fmt::format("Opdebug.{}.{}.{}", launch.task, launch.stream.value_or(0), launch.timestamp),
           .type = launch.op_type,
           .folder = &folder,
           .timestamp = launch.timestamp,
           .overflow = &record});
    }
  }
}

std::uint64_t number_in_name(std::string_view name) {
  const std::size_t mark = name.rfind(kNumberMark);
  return mark == std::string_view::npos
             ? 0
             : parse_number<std::uint64_t>(name.substr(mark + kNumberMark.size())).value_or(0);
}

}  // namespace

std::vector<DumpedNode> dumped_nodes(std::vector<TensorFolder>& folders, const NodeIndex& index,
                                     Losses& losses) {
  std::size_t tensor_count = 0;
  for (const TensorFolder& folder : folders) tensor_count += folder.tensors.size();
  Grouping grouping(index, tensor_count);
  for (TensorFolder& folder : folders) grouping.add_folder(folder);
  std::vector<DumpedNode> nodes = std::move(grouping.nodes);
  std::size_t dropped = 0;
  for (DumpedNode& node : nodes) dropped += keep_latest(node);
  if (dropped > 0) {
    losses.add(
        {.kind = "repeated_tensor",
         .count = dropped,
         .unit = "tensor",
         .file = folders.front().place.path,
         .detail = "a loop or an earlier run left older values of a tensor; only the latest were used"});
  }
  attach_overflows(folders, nodes);
  return nodes;
}

// The order file is the same in every run, so it is preferred. It cannot tell how graphs interleave, though.
// Without it the timestamps tell; without those, the graph, or the numbers that old versions give in order.
void sort_by_execution(std::vector<DumpedNode>& nodes) {
  const auto first_operator = std::ranges::find(nodes, NodeKind::op, &DumpedNode::kind);
  const auto all_operators = [&](auto test) {
    return std::ranges::all_of(
        nodes, [&](const DumpedNode& node) { return node.kind != NodeKind::op || test(node); });
  };
  const bool is_timed = all_operators([](const DumpedNode& node) { return node.timestamp != 0; });
  const bool is_listed = all_operators([&](const DumpedNode& node) {
    return node.known != nullptr && node.known->position != kNone &&
           (!is_timed ||
            (node.folder == first_operator->folder && node.known->graph == first_operator->known->graph));
  });
  const bool is_in_graph = all_operators([](const DumpedNode& node) { return node.graph_node() != nullptr; });

  enum Stage : std::uint8_t { given, computed, updated };
  std::vector<std::tuple<Stage, std::uint64_t, std::uint64_t, std::size_t>> keys;
  for (const DumpedNode& node : nodes) {
    Stage stage = computed;
    std::uint64_t time = is_timed && !is_listed ? node.timestamp : 0;
    std::uint64_t position = 0;
    if (node.kind == NodeKind::op) {
      if (!is_timed) time = node.folder->place.graph;
      position = is_listed     ? node.known->position
                 : is_in_graph ? node.known->node
                               : number_in_name(node.name);
    } else {
      // Parameters are dumped after the step, so those that it updates hold its result.
      const Node* const described = node.graph_node();
      const bool is_given = node.kind == NodeKind::constant || (described != nullptr && !described->is_state);
      stage = is_given ? given : updated;
      time = 0;
    }
    keys.emplace_back(stage, time, position, keys.size());
  }
  std::ranges::sort(keys);
  std::vector<DumpedNode> sorted;
  reserve_large(sorted, nodes.size());
  for (const auto& [stage, time, position, index] : keys) sorted.push_back(std::move(nodes[index]));
  nodes = std::move(sorted);
}

}  // namespace npuscope::dump::mindspore
