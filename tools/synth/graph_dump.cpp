#include "synth/graph_dump.h"

#include "base/text.h"
#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command graph_dump_command() {
  const auto options = std::make_shared<synth::GraphDumpOptions>();
  return {
      .name = "graph-dump",
      .summary = "Write a made-up MindSpore graph dump",
      .example = "npuscope-synth graph-dump -o dump --nodes 3000 --steps 40",
      .options = {{"-o,--output", &options->output, "The dump's folder", true},
                  {"--nodes", &options->nodes, "Operators in the graph; three have five files a step"},
                  {"--steps", &options->steps, "Dumped steps"},
                  {"--ranks", &options->ranks, "Ranks"},
                  {"--elements", &options->elements, "Elements of each float32 tensor"}},
      .run =
          [options] {
            const synth::GraphDumpSize size = synth::write_graph_dump(*options);
            Answer answer;
            answer.facts.set("tensors", size.tensors).set("tensor_bytes", size.tensor_bytes);
            answer.say("Wrote " + counted(size.tensors, "tensor"));
            return answer;
          },
  };
}

const Registration kGraphDump(graph_dump_command);

}  // namespace
}  // namespace npuscope::cli
