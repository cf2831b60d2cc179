#include "api/timeline.h"

#include "cli/command.h"

namespace npuscope::cli {
namespace {

Command timeline_command() {
  const auto options = std::make_shared<api::TimelineOptions>();
  return {
      .name = "timeline",
      .summary = "Write a timeline of all ranks for Perfetto or Chrome",
      .example = "npuscope timeline profiles -o run.pftrace --rank 0,8 --step 3",
      .options =
          {
              {"PATH", &options->profiles.path, "A profile, or a folder of them", true},
              {"-o,--output", &options->output, "The file to write: .pftrace, .json or .json.gz", true},
              number_list("--rank", options->profiles.ranks, "Only these ranks"),
              {"--step", &options->profiles.step, "Only this step"},
              {"--from", &options->from_ms, "Only from this time on, in ms since the timeline's start"},
              {"--to", &options->to_ms, "Only up to this time"},
          },
      .run = [options] { return api::timeline(*options); },
  };
}

const Registration kTimeline(timeline_command);

}  // namespace
}  // namespace npuscope::cli
