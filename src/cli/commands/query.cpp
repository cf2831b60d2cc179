#include "api/query.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

Command query_command() {
  const auto options = std::make_shared<api::QueryOptions>();
  return {
      .name = "query",
      .summary = "Run SQL over the tables of a profile or a dump",
      .example =
          R"(npuscope query PROF_1 "SELECT op_type, sum(task_duration_us) FROM op_summary GROUP BY 1")",
      .options = {{"PATH", &options->input.path, "A profile or a dump, of one rank or many", true},
                  {"SQL", &options->sql, "One SELECT statement; without it, list the tables and columns"},
                  number_list("--rank", options->input.ranks, "Only these ranks"),
                  number_list("--step", options->input.steps, "Only these steps of a dump"),
                  {"-o,--output", &options->output, "Write the rows to this .csv, .json or .xlsx file"}},
      .run = [options] { return api::query(*options); },
  };
}

const Registration kQuery(query_command);

}  // namespace
}  // namespace npuscope::cli
