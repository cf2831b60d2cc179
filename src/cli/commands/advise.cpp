#include "api/advise.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command advise_command() {
  const auto options = std::make_shared<api::AdviseOptions>();
  return {
      .name = "advise",
      .summary = "Say what to fix first, ranked by the time it could save",
      .example = "npuscope advise profiles/ --step 13",
      .options = {{"PATH", &options->profiles.path, "A profile, or a folder of ranks", true},
                  number_list("--rank", options->profiles.ranks, "Only these ranks"),
                  {"--step", &options->profiles.step, "Only this step, rather than the mean of all"},
                  {"-o,--output", &options->output, "Write the findings to this .xlsx file"}},
      .run = [options] { return api::advise(*options); },
  };
}

const Registration kAdvise(advise_command);

}  // namespace
}  // namespace npuscope::cli
