#include "api/diff.h"

#include "base/error.h"
#include "cli/command.h"

namespace npuscope::cli {

namespace {

struct DiffArguments : api::DiffOptions {
  std::vector<std::int64_t> ranks;
  std::optional<std::int64_t> step;
};

Answer run_diff(DiffArguments arguments) {
  for (api::ProfileChoice* side : {&arguments.base, &arguments.next}) {
    if (side->ranks.empty()) side->ranks = arguments.ranks;
    if (!side->step) side->step = arguments.step;
  }
  if (arguments.next.path.empty()) {
    if (arguments.base.step == arguments.next.step && arguments.base.ranks == arguments.next.ranks) {
      throw usage_error("give a second profile, or two steps of this one with --base-step and --new-step");
    }
    arguments.next.path = arguments.base.path;
  }
  return api::diff(arguments);
}

Command diff_command() {
  const auto options = std::make_shared<DiffArguments>();
  return {
      .name = "diff",
      .summary = "Say what got slower between two profiles, steps or ranks",
      .example = "npuscope diff before_ascend_pt after_ascend_pt --fail-above 5",
      .options = {{"BASE", &options->base.path, "The profile to compare against, NPU or GPU", true},
                  {"NEW", &options->next.path, "The profile in question; without it, BASE again"},
                  {"--step", &options->step, "Only this step of both, rather than the mean of all"},
                  {"--base-step", &options->base.step, "Only this step of BASE"},
                  {"--new-step", &options->next.step, "Only this step of NEW"},
                  number_list("--rank", options->ranks, "Only these ranks of both"),
                  {.names = "--base-rank",
                   .target = &options->base.ranks,
                   .help = "Only these ranks of BASE",
                   .comma_separated = true},
                  {.names = "--new-rank",
                   .target = &options->next.ranks,
                   .help = "Only these ranks of NEW",
                   .comma_separated = true},
                  {"--fail-above", &options->fail_above,
                   "Exit 1 if the step got longer by more than this many percent"},
                  {"--host", &options->host, "Also compare the framework's calls; this reads the traces"},
                  {"--top", &options->top, "Rows to show of each table"},
                  {"-o,--output", &options->output, "Write every table to this .xlsx file"}},
      .run = [options] { return run_diff(*options); },
  };
}

const Registration kDiff(diff_command);

}  // namespace
}  // namespace npuscope::cli
