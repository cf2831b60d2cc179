#include "api/info.h"

#include "cli/command.h"

namespace npuscope::cli {
namespace {

Command info_command() {
  const auto options = std::make_shared<api::InfoOptions>();
  return {
      .name = "info",
      .summary = "Say what is at a path, and whether it is whole",
      .example = "npuscope info PROF_000001_20260716110805206_ABCDEFGH",
      .options = {{"PATH", &options->input.path, "A profile or a dump", true},
                  number_list("--rank", options->input.ranks, "Only these ranks of a profile")},
      .run = [options] { return api::info(*options); },
  };
}

Command summary_command() {
  const auto options = std::make_shared<api::InfoOptions>();
  return {
      .name = "summary",
      .summary = "Show the most useful summary of a profile or a dump; 'npuscope PATH' is short for this",
      .example = "npuscope PROF_000001_20260716110805206_ABCDEFGH",
      .options = {{"PATH", &options->input.path, "A profile or a dump", true},
                  number_list("--rank", options->input.ranks, "Only these ranks of a profile"),
                  {"--step", &options->input.step, "Only this step of a profile"}},
      .run = [options] { return api::summary(*options); },
  };
}

const Registration kInfo(info_command);
const Registration kSummary(summary_command);

}  // namespace
}  // namespace npuscope::cli
