#include "api/watch.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command watch_command() {
  const auto options = std::make_shared<api::WatchOptions>();
  return {
      .name = "watch",
      .summary = "Check watchpoints on the tensors of a dump",
      .example = "npuscope watch dump --rule tensor_too_large:max_gt=1e4 --node conv1 --step 2",
      .options =
          {
              {"PATH", &options->path, "A MindSpore graph dump or an msprobe dump", true},
              {"--rule", &options->rules,
               "ID[:parameter=value,...], by MindSpore's name or number, such as tensor_overflow, "
               "tensor_all_zero, gradient_vanishing:abs_mean_lt=1e-9 or 6:param=0. Repeat it for more; "
               "without it, the recommended set"},
              {"--node", &options->nodes, "Only nodes with this name, or with it in their name"},
              {"--source", &options->sources, "Only nodes made at FILE or FILE:LINE"},
              {"--category",
               &options->category,
               "Only this kind of tensor",
               false,
               {"weight", "gradient", "activation"}},
              {"--io", &options->io, "Only the nodes' inputs or outputs", false, {"input", "output"}},
              number_list("--step", options->steps, "Only these steps"),
              number_list("--rank", options->ranks, "Only these ranks"),
              {"-o,--output", &options->output, "Write all hits to this CSV file"},
          },
      .run = [options] { return api::watch(*options); },
  };
}

const Registration kWatch(watch_command);

}  // namespace
}  // namespace npuscope::cli
