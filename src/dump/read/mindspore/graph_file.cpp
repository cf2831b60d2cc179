#include "dump/read/mindspore/graph_file.h"

#include <memory>
#include <protozero/varint.hpp>

#include "base/error.h"
#include "base/hash_map.h"
#include "base/text.h"
#include "dump/read/mindspore/graph_values.h"
#include "dump/read/mindspore/protobuf_fields.h"
#include "io/folder.h"
#include "tensor/tensor_bytes.h"

namespace npuscope::dump::mindspore {

namespace {

namespace graph_field {
constexpr std::uint32_t kNode = 1, kName = 2, kParameter = 3, kOutput = 4, kConstant = 5, kRoot = 6;
}
namespace node_field {
constexpr std::uint32_t kInput = 1, kKey = 2, kType = 3, kScope = 4, kFullName = 8, kSource = 9;
}
constexpr std::uint32_t kNameField = 1, kEdgeKindField = 2, kStoredNameField = 3, kModelGraphField = 4;
// A Model starts with the tag of its version or of its graph; a bare Graph with that of a node.
constexpr std::string_view kModelStarts = "\x08\x22";

// A file written in text mode on Windows has a carriage return before each byte that looks like a line feed.
std::optional<std::string> without_text_mode(std::string_view bytes) {
  std::string repaired;
  std::size_t start = 0;
  for (std::size_t feed = bytes.find('\n'); feed != std::string_view::npos;
       feed = bytes.find('\n', feed + 1)) {
    if (feed == 0 || bytes[feed - 1] != '\r') return std::nullopt;
    repaired += bytes.substr(start, feed - 1 - start);
    start = feed;
  }
  if (start == 0) return std::nullopt;
  return repaired.append(bytes.substr(start));
}

// The number at the end of "kernel_graph_3", "kernel_graph3" or a file's stem.
std::optional<std::uint32_t> trailing_number(std::string_view text) {
  return parse_number<std::uint32_t>(text.substr(text.find_last_not_of("0123456789") + 1));
}

class GraphDecoder {
 public:
  explicit GraphDecoder(Graph& graph) : graph_(graph) {}

  // Returns the offset of the first byte that could not be used, if there is one.
  std::optional<std::size_t> decode(std::string_view file) {
    std::string_view message = file;
    std::size_t used = 0;
    bool is_cut = false;
    try {
      if (file.substr(0, 1).find_first_of(kModelStarts) == 0) message = graph_in_model(file, is_cut);
      const auto end = static_cast<std::size_t>(message.end() - file.begin());
      used = end - message.size();
      for (Fields fields(message); fields.next();) {
        add_part(fields);
        used = end - fields.remaining();
      }
    } catch (const protozero::exception&) {
      is_cut = true;
    }
    link();
    return is_cut ? std::optional(used) : std::nullopt;
  }

 private:
  // Takes what there is of a graph that is longer than its file.
  static std::string_view graph_in_model(std::string_view file, bool& is_cut) {
    Fields fields(file);
    while (fields.next() && (fields.number() != kModelGraphField || !fields.is_bytes())) {
    }
    const char* const end = std::to_address(file.end());
    const char* start = end - fields.remaining();
    const std::uint64_t length = protozero::decode_varint(&start, end);
    const std::string_view rest(start, end);
    is_cut = length > rest.size();
    return rest.substr(0, length);
  }

  void add_part(Fields& fields) {
    const std::uint32_t number = fields.number();
    if (!fields.is_bytes()) return;
    const std::string_view record = fields.bytes();
    if (number == graph_field::kNode) {
      add_operator(record);
    } else if (number == graph_field::kParameter) {
      parameters_.push_back({.name = bytes_field(record, kNameField),
                             .type = "Parameter",
                             .record = record,
                             .kind = NodeKind::parameter});
    } else if (number == graph_field::kConstant) {
      constants_.push_back({.name = bytes_field(record, kNameField),
                            .type = "Constant",
                            .stored_name = bytes_field(record, kStoredNameField),
                            .record = record,
                            .kind = NodeKind::constant});
    } else if (number == graph_field::kOutput) {
      output_keys_.push_back(bytes_field(record, kNameField));
    } else if (number == graph_field::kName) {
      graph_.name = record;
    } else if (number == graph_field::kRoot) {
      graph_.root_id = parse_number<std::uint32_t>(record);
    }
  }

  void add_operator(std::string_view record) {
    Node node{.record = record, .first_input = static_cast<std::uint32_t>(graph_.edges.size())};
    std::string_view key;
    for (Fields fields(record); fields.next();) {
      switch (fields.number()) {
        case node_field::kInput:
          add_edge(fields.bytes());
          ++node.input_count;
          break;
        case node_field::kKey:
          key = fields.bytes();
          break;
        case node_field::kType:
          node.type = fields.bytes();
          break;
        case node_field::kScope:
          node.scope = fields.bytes();
          break;
        case node_field::kFullName:
          node.name = fields.bytes();
          break;
        case node_field::kSource:
          node.source_text = fields.bytes();
          break;
        default:
          break;
      }
    }
    if (node.name.empty()) node.name = key;
    graph_.nodes.push_back(node);
    operator_keys_.push_back(key);
  }

  void add_edge(std::string_view record) {
    Edge& edge = graph_.edges.emplace_back();
    std::string_view& key = edge_keys_.emplace_back();
    for (Fields fields(record); fields.next();) {
      if (fields.number() == kNameField) key = fields.bytes();
      if (fields.number() == kEdgeKindField) edge.is_control = fields.integer() != 0;
    }
  }

  // An operator's key is nearly always its position from 1, which saves hashing it.
  std::uint32_t operator_at(std::string_view key) const {
    const std::uint32_t position = parse_number<std::uint32_t>(key).value_or(0) - 1;
    return position < operator_keys_.size() && operator_keys_[position] == key ? position : kNone;
  }

  void link() {
    std::vector<Node>& nodes = graph_.nodes;
    nodes.insert(nodes.end(), parameters_.begin(), parameters_.end());
    nodes.insert(nodes.end(), constants_.begin(), constants_.end());
    HashMap<std::string_view, std::uint32_t> by_key;
    for (std::uint32_t index = 0; index < nodes.size(); ++index) {
      const std::string_view key = index < operator_keys_.size() ? operator_keys_[index] : nodes[index].name;
      if (!key.empty() && operator_at(key) != index) by_key.emplace(key, index);
    }
    const auto find = [&](std::string_view key) {
      if (const std::uint32_t position = operator_at(key); position != kNone) return position;
      const auto found = by_key.find(key);
      return found == by_key.end() ? kNone : found->second;
    };
    for (std::size_t edge = 0; edge < edge_keys_.size(); ++edge)
      graph_.edges[edge].source = find(edge_keys_[edge]);
    for (const std::string_view key : output_keys_) {
      if (const std::uint32_t node = find(key); node != kNone) graph_.outputs.push_back(node);
    }
  }

  Graph& graph_;
  std::vector<Node> parameters_;
  std::vector<Node> constants_;
  std::vector<std::string_view> operator_keys_;
  std::vector<std::string_view> edge_keys_;
  std::vector<std::string_view> output_keys_;
};

}  // namespace

std::optional<Graph> read_graph(const std::filesystem::path& file, Losses& losses) {
  const auto unreadable = [&](std::string detail) {
    losses.add({.kind = "unreadable_graph",
                .unit = "file",
                .file = file,
                .detail = std::move(detail),
                .affects = "the names, edges and source lines of its nodes"});
    return std::nullopt;
  };
  TensorBytes bytes;
  try {
    bytes = TensorBytes::of_file(file);
  } catch (const Error& error) {
    return unreadable(error.what());
  }
  if (auto repaired = without_text_mode(bytes.view())) bytes = TensorBytes::owned(std::move(*repaired));

  Graph graph{.file = file, .describe = &describe_node, .bytes = bytes};
  const auto damage = GraphDecoder(graph).decode(bytes.view());
  if (graph.nodes.empty() && (damage || graph.name.empty())) {
    return unreadable("the file is no MindSpore graph, or is cut before its first node");
  }
  // A bare graph that is cut between two nodes shows it only by lacking the name that follows them.
  if (damage || graph.name.empty()) {
    losses.add({.kind = "cut_graph",
                .unit = "file",
                .file = file,
                .offset = damage.value_or(bytes.view().size()),
                .detail = "the graph is cut or damaged after " + counted(graph.nodes.size(), "node"),
                .affects = "the nodes, parameters and constants behind that place"});
  }
  graph.id = trailing_number(graph.name.empty() ? file.stem().string() : graph.name);
  if (graph.name.empty())
    graph.name = graph.id ? "kernel_graph_" + std::to_string(*graph.id) : file.stem().string();
  if (!graph.root_id) graph.root_id = graph.id;
  graph.classify();
  return graph;
}

std::vector<std::filesystem::path> graph_files(const std::filesystem::path& path) {
  std::error_code error;
  if (path.extension() == ".pb" && std::filesystem::is_regular_file(path, error)) return {path};
  std::vector<std::filesystem::path> files;
  for (const FolderEntry& entry : list_folder(path)) {
    if (!entry.is_folder && entry.name.ends_with(".pb") && !entry.name.starts_with('.')) {
      files.push_back(path / entry.name);
    }
  }
  return files;
}

std::vector<Graph> read_graphs(const std::vector<std::filesystem::path>& files, Losses& losses) {
  std::vector<Graph> graphs;
  for (const auto& file : files) {
    if (auto graph = read_graph(file, losses)) graphs.push_back(std::move(*graph));
  }
  return graphs;
}

}  // namespace npuscope::dump::mindspore
