#include "api/compare.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command compare_command() {
  const auto options = std::make_shared<api::CompareOptions>();
  return {
      .name = "compare",
      .summary = "Find where the numbers of two runs part, and at which line",
      .example = "npuscope compare npu_dump gpu_dump -o result --tolerance conv2d=1e-3",
      .options =
          {
              {"TARGET", &options->runs.target, "The dump of the run under test: a file, rank, step or run",
               true},
              {"GOLDEN", &options->runs.golden, "The dump of the reference run", true},
              {"-o,--output", &options->output, "Write all rows to compare.csv in this folder"},
              {"--xlsx", &options->xlsx, "Write compare.xlsx instead"},
              {"--tolerance", &options->tolerances,
               "The relative error that a call may add: VALUE, DTYPE=VALUE, or NAME=VALUE for the entries "
               "and "
               "modules with NAME in their name. Repeat it for more"},
              {"--fuzzy,-fm", &options->fuzzy,
               "Pair calls whatever their API's prefix or their module's class"},
              {"--data-mapping,-dm", &options->mappings.data,
               "A YAML file that pairs rows or entries by name"},
              {"--cell-mapping,-cm", &options->mappings.cell, "A YAML file that renames modules"},
              {"--api-mapping,-am", &options->mappings.api,
               "A YAML file that renames APIs and orders their arguments"},
              {"--layer-mapping,-lm", &options->mappings.layer,
               "A YAML file that renames the children of each class"},
              {"--trace", &options->trace_points,
               "With --json, add the errors of at most so many entries, for a plot"},
              number_list("--step", options->runs.steps, "Only these steps"),
              number_list("--rank", options->runs.ranks, "Only these ranks"),
          },
      .run = [options] { return api::compare(*options); },
  };
}

const Registration kCompare(compare_command);

}  // namespace
}  // namespace npuscope::cli
