#include "cli/command.h"
#include "synth/accuracy_run.h"

namespace npuscope::cli {

namespace {

struct AccuracyOptions {
  std::filesystem::path folder;
  synth::AccuracyRun run;
};

Answer write_run(const AccuracyOptions& options) {
  OutputSet outputs;
  Answer answer;
  answer.facts.set("fault", synth::write_accuracy_run(options.run, options.folder, outputs));
  outputs.commit();
  answer.say("Wrote " + options.folder.string());
  return answer;
}

Command accuracy_command() {
  const auto options = std::make_shared<AccuracyOptions>();
  synth::AccuracyRun& run = options->run;
  return {
      .name = "accuracy",
      .summary = "Write the msprobe dump of a made-up network",
      .example = "npuscope-synth accuracy target/ --other-device --fault scale --fault-layer 2",
      .options =
          {
              {"DIR", &options->folder, "Gets a folder for each step", true},
              {"--layers", &run.layers, "Each has five calls, and an all-reduce if there are several ranks"},
              {"--width", &run.width, "Of the layers"},
              {"--tokens", &run.tokens, "Rows of the input"},
              {"--ranks", &run.ranks, "Tensor-parallel ranks"},
              {"--steps", &run.steps, "Steps"},
              {"--seed", &run.seed, "Of the weights and the data"},
              {"--dtype", &run.dtype, "Of all tensors", false, {"float32", "bfloat16"}},
              {"--level", &run.level, "With mix, modules are recorded too", false, {"L1", "mix"}},
              {"--tensors", &run.saves_tensors, "Save the tensors"},
              {"--other-device", &run.is_other_device, "Round the products differently"},
              {"--fault", &run.fault, "In the last step", false, {"none", "epsilon", "scale", "overflow"}},
              {"--fault-layer", &run.fault_layer, "Where the fault is"},
              {"--fault-rank", &run.fault_rank, "Which rank has it"},
          },
      .run = [options] { return write_run(*options); },
  };
}

const Registration kAccuracy(accuracy_command);

}  // namespace
}  // namespace npuscope::cli
