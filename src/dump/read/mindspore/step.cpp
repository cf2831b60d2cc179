#include "dump/read/mindspore/step.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/large_vector.h"
#include "base/parallel.h"
#include "base/text.h"
#include "dump/read/mindspore/dumped_nodes.h"
#include "dump/source_stack.h"
#include "tensor/device_layout.h"

namespace npuscope::dump::mindspore {

namespace {

constexpr std::size_t kNodesBetweenReleases = 16384;

// What `Dump::open` keeps alive. An item's locator is an index into `tensors`.
struct StepFiles {
  std::vector<TensorFolder> folders;
  std::vector<const StoredTensor*> tensors;
};

std::vector<TensorFolder> read_folders(const GraphDump& source, const Device& device, std::uint32_t step) {
  std::vector<FolderPlace> places = device.steps.at(step);
  const std::vector<FolderPlace>& ran = device.steps.at(step);
  for (const auto& [graph, path] : device.constants) {
    const auto place = std::ranges::find(ran, graph, &FolderPlace::graph);
    if (ran.empty() || (place != ran.end() && place->only_file.empty())) {
      places.push_back({.path = path, .graph = graph, .holds_constants = true});
    }
  }
  std::vector<TensorFolder> folders(places.size());
  parallel_for(places.size(), [&](std::size_t index) {
    folders[index] = read_tensor_folder(places[index], source.version);
  });
  return folders;
}

// The shape that the graph gives an output. A tuple's parts have theirs only on the nodes that select them.
std::optional<Shape> declared_shape(const Graph& graph, NodeOutput output) {
  const auto shape_of = [&](const Node& node, std::uint32_t slot) {
    std::vector<ValueType> types = graph.describe(node).outputs;
    return slot < types.size() ? std::move(types[slot].shape) : std::nullopt;
  };
  std::optional<Shape> shape = shape_of(graph.nodes[output.node], output.slot);
  for (const Node& node : std::span(graph.nodes).subspan(output.node + 1)) {
    if (shape) break;
    if (node.input_count == 0 || graph.inputs_of(node).front().source != output.node) continue;
    if (graph.selected_slot(node) == output.slot) shape = shape_of(node, 0);
  }
  return shape && element_count(*shape) ? shape : std::nullopt;
}

std::optional<Shape> host_shape_in_graph(const DumpedNode& node, const TensorName& tensor) {
  if (node.graph_node() == nullptr) return std::nullopt;
  const Graph& graph = *node.known->graph;
  const auto output = tensor.role == Role::output ? NodeOutput{node.known->node, tensor.slot}
                                                  : graph.producer(*node.graph_node(), tensor.slot);
  return output ? declared_shape(graph, *output) : std::nullopt;
}

bool is_host_format(std::string_view format) {
  return format.empty() || format == "DefaultFormat" || format == "NCHW" || format == "ND" ||
         format == "NCDHW";
}

bool is_in_device_layout(const StoredTensor& tensor) {
  return !tensor.file.empty() && !tensor.is_damaged && !is_host_format(tensor.name.format);
}

// Marks the tensor as damaged if its layout contradicts its size.
Shape shape_on_host(const DumpedNode& node, StoredTensor& tensor, Losses& losses) {
  if (!tensor.host_shape) tensor.host_shape = host_shape_in_graph(node, tensor.name);
  const std::string_view format = tensor.name.format;
  const auto lose = [&](std::string kind, std::string detail, std::string affects) {
    losses.add({.kind = std::move(kind),
                .unit = "tensor",
                .file = *tensor.folder / tensor.file,
                .detail = std::move(detail),
                .affects = std::move(affects)});
  };
  try {
    Shape shape = tensor.host_shape ? open_tensor(tensor).shape() : tensor.shape;
    if (!tensor.host_shape && (is_tiled_format(format) || contains(format, "FRACTAL"))) {
      lose("padding_kept",
           fmt::format("neither the file nor a graph gives the host shape of this {} tensor", format),
           "its statistics, which include any padding");
    } else if (tensor.host_shape && element_count(shape) > element_count(*tensor.host_shape)) {
      lose("padding_kept", fmt::format("the device format {} cannot be converted", format),
           "its statistics, which include the padding");
    }
    return shape;
  } catch (const Error& error) {
    lose("tensor_size_mismatch", error.what(), "every result that needs its values");
    tensor.is_damaged = true;
    return tensor.shape;
  }
}

struct LoadedStep {
  std::shared_ptr<StepFiles> files = std::make_shared<StepFiles>();
  std::shared_ptr<const NodeIndex> index;
  std::vector<DumpedNode> nodes;
  bool is_sync = true;
  Losses losses;
};

LoadedStep load_step(const GraphDump& source, const Device& device, LazyIndex& lazy_index,
                     std::uint32_t step) {
  LoadedStep loaded;
  std::vector<TensorFolder>& folders = loaded.files->folders;
  parallel_invoke(
      {[&] { folders = read_folders(source, device, step); }, [&] { loaded.index = lazy_index.get(); }});
  loaded.is_sync = source.is_sync.value_or(std::ranges::none_of(folders, &TensorFolder::has_dump_data));
  for (const Losses* wider : {&source.losses, &device.losses, &loaded.index->losses()})
    loaded.losses.append(*wider);
  for (const TensorFolder& folder : folders) loaded.losses.append(folder.losses);
  loaded.nodes = dumped_nodes(folders, *loaded.index, loaded.losses);
  return loaded;
}

class StepBuilder {
 public:
  StepBuilder(Dump& dump, StepFiles& files) : dump_(dump), files_(files) {}

  void add_all(const std::vector<DumpedNode>& nodes, const NodeIndex& index) {
    std::size_t most_items = 0;
    for (const DumpedNode& node : nodes) {
      most_items += node.tensors.size() + (node.graph_node() != nullptr ? node.graph_node()->input_count : 0);
    }
    dump_.entries.reserve(nodes.size());
    reserve_large(dump_.items, most_items);
    entry_of_node_.reserve(nodes.size());
    for (const DumpedNode& node : nodes) {
      add(node);
      if (dump_.entries.size() % kNodesBetweenReleases == 0) index.release_pages();
    }
  }

 private:
  void add(const DumpedNode& node) {
    const Node* const described = node.graph_node();
    const std::size_t slash = node.name.rfind('/');
    Entry entry{.name = dump_.strings.intern(node.name), .op = dump_.strings.intern(node.type)};
    if (slash != std::string::npos)
      entry.module_path = dump_.strings.intern(std::string_view(node.name).substr(0, slash));
    if (described != nullptr) entry.stack = stack_of(described->source_text);
    entry.graph = node.folder->place.graph;
    entry.kind = node.kind == NodeKind::op ? EntryKind::op : EntryKind::value;
    entry.phase = node.category == Category::gradient ? Phase::backward : Phase::forward;
    entry.category = node.category;
    entry.overflowed = node.overflow != nullptr;
    if (entry.overflowed && node.overflow->report)
      entry.overflow_cause = dump_.strings.intern(node.overflow->report->cause);
    dump_.add_entry(entry);

    if (described != nullptr && (node.tensors.empty() || node.tensors.front()->name.role == Role::output)) {
      infer_inputs(*node.known->graph, *described);
    }
    for (StoredTensor* tensor : node.tensors) add_tensor(node, *tensor);
    if (described != nullptr)
      entry_of_node_[described] = static_cast<std::uint32_t>(dump_.entries.size() - 1);
  }

  StringId slot_name(Role role, std::uint32_t slot) {
    const auto [found, is_new] =
        slot_names_.try_emplace(std::uint64_t{slot} * 2 + (role == Role::input ? 0 : 1));
    if (is_new)
      found.value() =
          dump_.strings.intern(fmt::format("{}.{}", role == Role::input ? "input" : "output", slot));
    return found->second;
  }

  std::uint32_t stack_of(std::string_view source_text) {
    if (source_text.empty()) return kNone;
    const auto [found, is_new] = stacks_.try_emplace(source_text, kNone);
    if (!is_new) return found->second;
    const std::vector<SourceStack> stacks = source_stacks(source_text);
    if (stacks.empty()) return kNone;
    Stack& stack = dump_.stacks.emplace_back();
    for (const SourceFrame& frame : stacks.front().frames) {
      stack.push_back({dump_.strings.intern(frame.file), frame.line, dump_.strings.intern(frame.function),
                       dump_.strings.intern(frame.code)});
    }
    return found.value() = static_cast<std::uint32_t>(dump_.stacks.size() - 1);
  }

  // Only producers that already have an entry count, which leaves out the weights as the step left them.
  void infer_inputs(const Graph& graph, const Node& node) {
    for (std::uint32_t input = 0; input < node.input_count; ++input) {
      auto output = graph.producer(node, input);
      if (output && graph.nodes[output->node].type == "Reshape" &&
          !entry_of_node_.contains(&graph.nodes[output->node])) {
        output = graph.producer(graph.nodes[output->node], 0);
      }
      const auto producer = output ? entry_of_node_.find(&graph.nodes[output->node]) : entry_of_node_.end();
      if (producer == entry_of_node_.end()) continue;
      const std::span<const Item> items = dump_.items_of(dump_.entries[producer->second]);
      const auto made = std::ranges::find(items, slot_name(Role::output, output->slot), &Item::slot);
      if (made == items.end() || made->absent) continue;
      Item item = *made;
      item.slot = slot_name(Role::input, input);
      item.role = Role::input;
      item.inferred = true;
      dump_.add_item(item);
    }
  }

  void add_tensor(const DumpedNode& node, StoredTensor& tensor) {
    Item item{.slot = slot_name(tensor.name.role, tensor.name.slot), .role = tensor.name.role};
    item.dtype = dtype_of(tensor);
    if (is_in_device_layout(tensor)) {
      dump_.set_shape(item, shape_on_host(node, tensor, dump_.losses));
    } else {
      tensor.host_shape.reset();
      dump_.set_shape(item, tensor.shape);
    }
    item.absent = tensor.is_damaged;
    if (const RecordedStatistics* recorded = tensor.recorded.get()) {
      item.statistics = recorded->statistics;
      item.details = static_cast<std::uint32_t>(dump_.details.size());
      dump_.details.push_back(recorded->details);
      if (!recorded->checksum.empty()) item.checksum = dump_.strings.intern(recorded->checksum);
    } else if (!item.absent) {
      item.file = dump_.strings.intern(tensor.file);
      item.locator = static_cast<std::uint32_t>(files_.tensors.size());
      files_.tensors.push_back(&tensor);
    }
    dump_.add_item(item);
  }

  // The name has the type that the network used, the header the one that it was widened to.
  StringId dtype_of(const StoredTensor& tensor) {
    const std::string_view spelling =
        tensor.name.dtype.empty() ? dtype_name(tensor.dtype) : tensor.name.dtype;
    const auto [found, is_new] = dtypes_.try_emplace(spelling);
    if (is_new) {
      const DType dtype = parse_dtype(spelling);
      found.value() = dump_.strings.intern(dtype == DType::unknown ? spelling : dtype_name(dtype));
    }
    return found->second;
  }

  Dump& dump_;
  StepFiles& files_;
  HashMap<const Node*, std::uint32_t> entry_of_node_;
  HashMap<std::string_view, std::uint32_t> stacks_;
  HashMap<std::string_view, StringId> dtypes_;
  HashMap<std::uint64_t, StringId> slot_names_;
};

}  // namespace

Dump read_step(const GraphDump& source, const Device& device, LazyIndex& lazy_index, std::uint32_t step) {
  LoadedStep loaded = load_step(source, device, lazy_index, step);
  const std::shared_ptr<StepFiles> files = loaded.files;
  Dump dump{.path = files->folders.front().place.path,
            .step = step,
            .rank = device.rank,
            .framework = "mindspore",
            .task = loaded.is_sync ? "sync" : "async",
            .inputs_measured_late = loaded.is_sync};
  for (const auto& [graph, history] : device.histories) {
    const auto run = std::ranges::lower_bound(history, step);
    if (run == history.end() || *run != step) continue;
    dump.previous_steps[graph] = run == history.begin() ? std::nullopt : std::optional(run[-1]);
  }
  dump.losses = std::move(loaded.losses);
  sort_by_execution(loaded.nodes);
  StepBuilder(dump, *files).add_all(loaded.nodes, *loaded.index);
  dump.open = [files](const Dump&, const Item& item) { return open_tensor(*files->tensors[item.locator]); };
  return dump;
}

StepContents count_step(const GraphDump& source, const Device& device, LazyIndex& lazy_index,
                        std::uint32_t step) {
  LoadedStep loaded = load_step(source, device, lazy_index, step);
  StepContents contents{.is_async = !loaded.is_sync, .losses = std::move(loaded.losses)};
  for (const DumpedNode& node : loaded.nodes) {
    if (node.overflow != nullptr) ++contents.overflows;
    for (StoredTensor* tensor : node.tensors) {
      if (is_in_device_layout(*tensor)) shape_on_host(node, *tensor, contents.losses);
      if (!tensor->is_damaged) ++(tensor->recorded ? contents.statistics : contents.tensors);
    }
  }
  return contents;
}

void StepContents::add(const StepContents& other) {
  tensors += other.tensors;
  statistics += other.statistics;
  overflows += other.overflows;
  is_async |= other.is_async;
  losses.append(other.losses);
}

}  // namespace npuscope::dump::mindspore
