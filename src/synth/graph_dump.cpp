#include "synth/graph_dump.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <protozero/pbf_writer.hpp>
#include <random>

#include "base/error.h"
#include "io/output.h"
#include "tensor/tensor_file.h"

namespace npuscope::synth {

namespace {

namespace fs = std::filesystem;

struct Kernel {
  std::string_view type;
  std::string_view parameter;
  int line;
  std::string_view code;
};
constexpr std::array kLayer = {Kernel{"MatMul", "weight", 21, "x = ops.matmul(x, self.weight)"},
                               Kernel{"BiasAdd", "bias", 22, "x = ops.bias_add(x, self.bias)"},
                               Kernel{"Tanh", "", 23, "return ops.tanh(x)"}};
constexpr std::int64_t kLayersInABlock = 8;
constexpr int kCallers = 5;
constexpr std::uint64_t kFirstTimestamp = 1'750'000'000'000'000;
// A tensor is a window on one pool of random numbers, which is far quicker than drawing its own.
constexpr std::size_t kPoolSlack = 1 << 16;

struct Operator {
  const Kernel& kernel;
  std::string scope;
  std::string name;
  std::string parameter;
};

Operator operator_at(std::int64_t index) {
  const Kernel& kernel = kLayer[index % kLayer.size()];
  const std::int64_t layer = index / std::ssize(kLayer);
  const std::string scope =
      fmt::format("Default/network-Net/{}-Block/{}-Dense", layer / kLayersInABlock, layer % kLayersInABlock);
  return {kernel, scope, fmt::format("{}/{}-op{}", scope, kernel.type, layer),
          kernel.parameter.empty() ? "" : fmt::format("layers.{}.{}", layer, kernel.parameter)};
}

// The numbers here and below are those of the fields in MindSpore's debug_graph.proto.
void add_float_type(protozero::pbf_writer& owner, int field, std::int64_t elements) {
  constexpr int kTensor = 14, kFloat32 = 11;
  protozero::pbf_writer type(owner, field);
  type.add_enum(1, kTensor);
  protozero::pbf_writer tensor(type, 2);
  tensor.add_enum(1, kFloat32);
  protozero::pbf_writer shape(tensor, 2);
  protozero::pbf_writer(shape, 1).add_int64(1, elements);
}

void add_node(protozero::pbf_writer& graph, std::int64_t index, std::int64_t elements) {
  const Operator op = operator_at(index);
  protozero::pbf_writer node(graph, 1);
  protozero::pbf_writer(node, 1).add_string(1, index == 0 ? "inputs0" : std::to_string(index));
  if (!op.parameter.empty()) protozero::pbf_writer(node, 1).add_string(1, op.parameter);
  node.add_string(2, std::to_string(index + 1));
  node.add_string(3, std::string(op.kernel.type));
  node.add_string(4, op.scope);
  for (const char* flag : {"IsFeatureMapOutput", "transpose_a", "transpose_b"}) {
    protozero::pbf_writer attribute(node, 5);
    attribute.add_string(1, flag);
    protozero::pbf_writer value(attribute, 2);
    value.add_enum(1, 1);
    value.add_bool(2, true);
  }
  add_float_type(node, 6, elements);
  node.add_string(8, op.name);
  std::string stack =
      fmt::format("      # In file /project/dense.py:{}, 8~38/        {}/\n", op.kernel.line, op.kernel.code);
  for (int caller = 1; caller <= kCallers; ++caller) {
    stack += fmt::format("      # In file /project/model.py:{}, 12~26/            x = self.part(x)/\n",
                         20 * caller);
  }
  node.add_string(9, stack);
}

std::string graph_file(const GraphDumpOptions& options) {
  std::string bytes;
  protozero::pbf_writer model(bytes);
  model.add_int64(1, 1);
  protozero::pbf_writer graph(model, 4);
  for (std::int64_t index = 0; index < options.nodes; ++index) add_node(graph, index, options.elements);
  graph.add_string(2, "kernel_graph0");
  for (std::int64_t index = -1; index < options.nodes; ++index) {
    const std::string name = index < 0 ? "inputs0" : operator_at(index).parameter;
    if (name.empty()) continue;
    protozero::pbf_writer parameter(graph, 3);
    parameter.add_string(1, name);
    add_float_type(parameter, 2, options.elements);
  }
  graph.add_string(6, "0");
  graph.commit();
  return bytes;
}

class TensorWriter {
 public:
  TensorWriter(OutputSet& outputs, std::int64_t elements)
      : outputs_(outputs), header_(npy_header(DType::float32, {elements})), pool_(elements + kPoolSlack) {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> uniform(0.5, 1);
    std::ranges::generate(pool_, [&] { return uniform(random); });
  }

  void write(const fs::path& folder, std::string_view type, std::string name) {
    std::ranges::replace_if(name, [](char character) { return character == '/' || character == '.'; }, '_');
    OutputFile file(outputs_, folder / fmt::format("{}.{}.0.0.{}.output.0.DefaultFormat.Float32.npy", type,
                                                   name, kFirstTimestamp + size.tensors));
    const std::string_view elements(reinterpret_cast<const char*>(&pool_[size.tensors++ % kPoolSlack]),
                                    (pool_.size() - kPoolSlack) * sizeof(float));
    file.write(header_);
    file.write(elements);
    file.close();
    size.tensor_bytes += elements.size();
  }

  GraphDumpSize size;

 private:
  OutputSet& outputs_;
  std::string header_;
  std::vector<float> pool_;
};

}  // namespace

GraphDumpSize write_graph_dump(const GraphDumpOptions& options) {
  if (options.nodes < 1 || options.elements < 1)
    throw usage_error("a dump needs at least one node and one element");
  const std::string graph = graph_file(options);
  std::string order = "NodeExecutionOrder-FullNameWithScope\n";
  for (std::int64_t index = 0; index < options.nodes; ++index) order += operator_at(index).name + '\n';
  OutputSet outputs;
  TensorWriter tensors(outputs, options.elements);
  for (std::int64_t rank = 0; rank < options.ranks; ++rank) {
    const fs::path home = options.output / fmt::format("rank_{}", rank);
    std::string history;
    for (std::int64_t step = 0; step < options.steps; ++step) {
      history += fmt::format("{}\n", step);
      const fs::path folder = home / "Net/0" / std::to_string(step);
      for (std::int64_t index = 0; index < options.nodes; ++index) {
        const Operator op = operator_at(index);
        tensors.write(folder, op.kernel.type, op.name);
        if (!op.parameter.empty()) tensors.write(folder, "Parameter", op.parameter);
      }
    }
    write_file(outputs, home / "graphs/ms_output_trace_code_graph_0.pb", graph);
    write_file(outputs, home / "execution_order/ms_execution_order_graph_0.csv", order);
    write_file(outputs, home / "execution_order/ms_global_execution_order_graph_0.csv", history);
  }
  outputs.commit();
  return tensors.size;
}

}  // namespace npuscope::synth
