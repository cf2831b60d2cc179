#include "api/layers.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command layers_command() {
  const auto options = std::make_shared<api::LayersOptions>();
  return {
      .name = "layers",
      .summary = "Find the model's layers, and what each part of a step costs",
      .example = "npuscope layers profiles/ --rank 0",
      .options =
          {
              {"PATH", &options->profile.path, "A profile, or a folder of ranks", true},
              number_list("--rank", options->profile.ranks, "Only these ranks"),
              {"--step", &options->profile.step, "Only this step"},
          },
      .run = [options] { return api::layers(*options); },
  };
}

const Registration kLayers(layers_command);

}  // namespace
}  // namespace npuscope::cli
