#include "api/export.h"

#include "cli/command.h"

namespace npuscope::cli {
namespace {

Command export_command() {
  const auto options = std::make_shared<api::ExportOptions>();
  return {
      .name = "export",
      .summary = "Write a profile's tables: op_summary, op_statistic, task_time and the rest",
      .example = "npuscope export PROF_000001_20260716110805206_ABCDEFGH -o out",
      .options =
          {
              {"PATH", &options->profiles.path, "A capture, or a folder of them", true},
              {"-o,--output", &options->output, "The folder to write to", true},
              {.names = "--tables",
               .target = &options->tables,
               .help = "Only these tables, as in op_summary,task_time",
               .comma_separated = true},
              {.names = "--format",
               .target = &options->format,
               .help = "The files' format (default: csv)",
               .choices = {"csv", "json", "xlsx", "db"}},
              number_list("--rank", options->profiles.ranks, "Only these ranks"),
              {"--step", &options->profiles.step, "Only this step"},
              {"--model-id", &options->model_id, "Only one iteration of this graph model"},
              {"--iteration-id", &options->iteration_id, "Which iteration (default: 1)"},
          },
      .run = [options] { return api::export_tables(*options); },
  };
}

const Registration kExport(export_command);

}  // namespace
}  // namespace npuscope::cli
