#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <protozero/pbf_writer.hpp>

#include "../property.h"
#include "base/mapped_file.h"
#include "dump/analysis/graph_drawing.h"
#include "dump/analysis/node_search.h"
#include "dump/read/mindspore/dump_data.h"
#include "dump/read/mindspore/file_name.h"
#include "dump/read/mindspore/graph_file.h"
#include "synth/graph_dump.h"

namespace npuscope::dump::mindspore {
namespace {

namespace fs = std::filesystem;

using Damage = std::vector<std::pair<std::uint16_t, char>>;

std::string damaged(std::string bytes, const Damage& damage) {
  for (const auto& [position, byte] : damage) bytes[position % bytes.size()] = byte;
  return bytes;
}

struct ScratchFolder {
  fs::path path = fs::temp_directory_path() / ("npuscope-graph-" + std::to_string(::getpid()));
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

PROPERTY(MindSpore, DamagedGraphsKeepTheirEdgesInside, const Damage& damage) {
  const ScratchFolder scratch;
  synth::write_graph_dump({.output = scratch.path, .steps = 0});
  const fs::path file = graph_files(scratch.path / "rank_0/graphs").front();
  const std::string bytes = damaged(std::string(MappedFile(file).bytes()), damage);
  std::ofstream(file, std::ios::binary) << bytes;

  Losses losses;
  const auto graph = read_graph(file, losses);
  RC_ASSERT(graph.has_value() || !losses.empty());
  if (!graph) return;
  for (const Node& node : graph->nodes) {
    for (std::uint32_t input = 0; input < node.input_count; ++input) {
      const auto producer = graph->producer(node, input);
      if (producer) RC_ASSERT(producer->node < graph->nodes.size());
    }
  }
  RC_ASSERT(search_nodes(*graph, {.source = "dense.py:21"}).size() <= graph->nodes.size());
  RC_ASSERT(scope_dot(ScopeTree(*graph), ScopeTree::kRoot, 9).ends_with("}\n"));
}

PROPERTY(MindSpore, DamagedDumpDataHasPayloadsInOrder, const Damage& damage) {
  std::string header;
  for (const int field : {3, 4, 3}) {
    protozero::pbf_writer message(header);
    protozero::pbf_writer part(message, field);
    part.add_enum(1, 1);
    protozero::pbf_writer(part, 3).add_int64(1, 8);
    part.add_uint64(field == 3 ? 6 : 5, 32);
  }
  std::string file(sizeof(std::uint64_t), '\0');
  file[0] = static_cast<char>(header.size());
  const Damage little(damage.begin(), damage.begin() + std::min<std::size_t>(damage.size(), 2));
  const auto data = read_dump_data(damaged(file + header, little));
  RC_ASSERT(data.has_value() || !little.empty());
  if (!data) return;
  RC_ASSERT(std::ranges::is_sorted(data->parts, {}, [](const auto& part) { return part.tensor.name.role; }));
  for (const auto& [tensor, size] : data->parts) RC_ASSERT(*tensor.offset + size >= size);
}

TEST(MindSpore, OtherFilesAreNoTensors) {
  for (const char* name :
       {"", ".", "a.npy", "a.b.npy", "Functional.linear.0.forward.input.0.npy", "a.b.1.2.input.x.npy",
        "a_shape_.bin", "a_output_0_shape_2.bin", "train.log.1", "a.b.1.2.tmp", "a.b.1."}) {
    EXPECT_FALSE(parse_file_name(name).has_value()) << name;
  }
}

}  // namespace
}  // namespace npuscope::dump::mindspore
