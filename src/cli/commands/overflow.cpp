#include "api/overflow.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command overflow_command() {
  const auto options = std::make_shared<api::OverflowOptions>();
  return {
      .name = "overflow",
      .summary = "Find where the first NaN or infinity of a run is born",
      .example = "npuscope overflow npu_dump --step 12",
      .options =
          {
              {"PATH", &options->path, "A dump: a file, rank, step or run", true},
              number_list("--step", options->steps, "Only these steps"),
              number_list("--rank", options->ranks, "Only these ranks"),
          },
      .run = [options] { return api::overflow(*options); },
  };
}

const Registration kOverflow(overflow_command);

}  // namespace
}  // namespace npuscope::cli
