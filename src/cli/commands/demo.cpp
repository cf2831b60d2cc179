#include "api/demo.h"

#include "cli/command.h"

namespace npuscope::cli {
namespace {

Command demo_command() {
  const auto options = std::make_shared<api::DemoOptions>();
  return {
      .name = "demo",
      .summary = "Show npuscope at work on made-up data",
      .example = "npuscope demo -o npuscope-demo",
      .options = {{"-o,--output", &options->output, "The folder to write to (default: npuscope-demo)"}},
      .run = [options] { return api::demo(*options); },
  };
}

const Registration kDemo(demo_command);

}  // namespace
}  // namespace npuscope::cli
