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
      .options = {{"PATH", &options->path, "A profile or a dump", true}},
      .run = [options] { return api::info(*options); },
  };
}

const Registration kInfo(info_command);

}  // namespace
}  // namespace npuscope::cli
