#include "api/tensor.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command tensor_command() {
  const auto options = std::make_shared<api::TensorOptions>();
  return {
      .name = "tensor",
      .summary = "Show one tensor: statistics, a slice, its change and trend, or export it",
      .example = "npuscope tensor dump Conv2D-op12 --step 2 --slice '[0, 0, :4, :4]' --trend",
      .options =
          {
              {"PATH", &options->path, "A MindSpore graph dump, an msprobe dump, or a .npy or .pt file",
               true},
              {"NAME", &options->name, "A node or call for its first output, or with a slot: NAME.input.1"},
              {"--step", &options->step, "The step; by default the last that has the tensor"},
              {"--rank", &options->rank, "The rank; by default the first that has the tensor"},
              {"--bins", &options->bins, "The histogram's rows; 0 for none"},
              {"--slice", &options->slice, "Show these elements, as in [0, :, 2:10]"},
              {"--change", &options->change, "Show the change since the dumped step before"},
              {"--since", &options->since, "Show the change since this step"},
              {"--tolerance", &options->tolerance, "Ignore changes up to this share (0 to 1) of the largest"},
              {"--trend", &options->trend, "Show the statistics in every step"},
              {"-o,--output", &options->output,
               "Write the tensor, or its slice, to this .npy file in host layout"},
          },
      .run = [options] { return api::tensor(*options); },
  };
}

const Registration kTensor(tensor_command);

}  // namespace
}  // namespace npuscope::cli
