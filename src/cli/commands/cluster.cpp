#include "api/cluster.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command cluster_command() {
  const auto options = std::make_shared<api::ClusterOptions>();
  return {
      .name = "cluster",
      .summary = "Compare the ranks of a job: step times, links, and who is slow",
      .example = "npuscope cluster ./profiles -o cluster",
      .options = {{"PATH", &options->profiles.path, "A folder of ranks' profiles", true},
                  {"-o,--output", &options->output, "Write msprof-analyze's files to this folder"},
                  number_list("--rank", options->profiles.ranks, "Only these ranks"),
                  {"--step", &options->profiles.step, "Only this step"}},
      .run = [options] { return api::cluster(*options); },
  };
}

const Registration kCluster(cluster_command);

}  // namespace
}  // namespace npuscope::cli
