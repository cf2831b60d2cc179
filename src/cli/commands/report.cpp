#include "api/report.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command report_command() {
  const auto options = std::make_shared<api::ReportOptions>();
  return {
      .name = "report",
      .summary = "Write one HTML page that explains a run, or two",
      .example = "npuscope report profiles/ -o report.html",
      .options = {{"PATH", &options->input.path,
                   "A profile or a dump; of two, the base profile or the target dump", true},
                  {"OTHER", &options->other, "The new profile, or the golden dump"},
                  {"-o,--output", &options->output, "The page to write (default: report.html)"},
                  number_list("--rank", options->input.ranks, "Only these ranks"),
                  {"--step", &options->input.step, "Only this step"},
                  {"--devices", &options->devices, "Also plan a layout for so many devices"},
                  {"--global-batch", &options->global_batch,
                   "Also plan a layout for so many samples in a step"},
                  {"--memory-gb", &options->memory_gb,
                   "Also plan a layout for devices with this much memory"}},
      .run = [options] { return api::report(*options); },
  };
}

const Registration kReport(report_command);

}  // namespace
}  // namespace npuscope::cli
