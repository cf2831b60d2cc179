#include "api/msprof.h"

#include "base/error.h"
#include "cli/command.h"

namespace npuscope::cli {

namespace {

using api::MsprofExportOptions;

constexpr const char* kNoEffect = "Accepted, and has no effect";
constexpr const char* kCollectionFlags =
    "--application,--environment,--storage-limit,--dynamic,--pid,--delay,--duration,--ascendcl,--ge-api,"
    "--runtime-api,--task-time,--task-memory,--task-block,--model-execution,--aicpu,--ai-core,--aic-mode,"
    "--aic-freq,--aic-metrics,--hccl,--l2,--msproftx,--mstx-domain-include,--mstx-domain-exclude,--sys-"
    "period,"
    "--sys-devices,--sys-hardware-mem,--sys-hardware-mem-freq,--llc-profiling,--sys-cpu-profiling,"
    "--sys-cpu-freq,--sys-profiling,--sys-sampling-freq,--sys-pid-profiling,--sys-pid-sampling-freq,"
    "--sys-io-profiling,--sys-io-sampling-freq,--sys-interconnection-profiling,--sys-interconnection-freq,"
    "--dvpp-profiling,--dvpp-freq,--instr-profiling,--instr-profiling-freq,--host-sys,--host-sys-pid,"
    "--host-sys-usage,--host-sys-usage-freq";

Option folder_option(std::filesystem::path* path) {
  return {"-dir,--collection-dir", path, "A PROF_* folder, or a folder of them", true};
}

Option rule_option(const char* names, std::vector<std::string>* rules) {
  return {.names = names,
          .target = rules,
          .help = "What to analyse (default: both)",
          .choices = {"communication", "communication_matrix"},
          .comma_separated = true};
}

Option type_option(std::string* type) {
  return {"--type", type, "With db, write only the database", false, {"text", "db"}};
}

Option format_option(const char* names, std::string* format) {
  return {names, format, "The tables' format (default: csv)", false, {"csv", "json"}};
}

Option reports_option(const char* names, std::filesystem::path* reports) {
  return {names, reports, "A JSON file that chooses the timeline's processes"};
}

void add_iteration_options(MsprofExportOptions& options, std::vector<Option>& list) {
  list.push_back({"--model-id", &options.model_id, "Only this graph model; 4294967295 for marked steps"});
  list.push_back({"--iteration-id", &options.iteration_id, "Only from this iteration on"});
  list.push_back({"--iteration-count", &options.iteration_count, "So many iterations (default: 1)"});
}

Command export_form(const std::string& name, std::string summary, bool MsprofExportOptions::* part) {
  struct Flags : MsprofExportOptions {
    bool clears = false;
  };
  const auto flags = std::make_shared<Flags>();
  (*flags).*part = true;
  std::vector<Option> options = {folder_option(&flags->path), {"--clear", &flags->clears, kNoEffect}};
  if (!flags->database) add_iteration_options(*flags, options);
  if (flags->summary) options.push_back(format_option("--format", &flags->format));
  if (flags->timeline) options.push_back(reports_option("-reports", &flags->reports));
  return {.name = name,
          .summary = std::move(summary),
          .example = "npuscope msprof export " + name + " -dir PROF_000001",
          .options = std::move(options),
          .run = [flags] { return api::msprof_export(*flags); }};
}

Command analyze_form() {
  struct Flags : api::MsprofAnalyzeOptions {
    bool clears = false;
  };
  const auto flags = std::make_shared<Flags>();
  return {.name = "analyze",
          .summary = "Write communication.json, communication_matrix.json and communication_analyzer.db",
          .example = "npuscope msprof analyze -dir PROF_000001 -r communication,communication_matrix",
          .options = {folder_option(&flags->path),
                      rule_option("-r,--rule", &flags->rules),
                      type_option(&flags->type),
                      {"--clear", &flags->clears, kNoEffect}},
          .run = [flags] { return api::msprof_analyze(*flags); }};
}

struct QueryFlags {
  std::filesystem::path path;
  std::vector<std::string> details;
  bool is_cluster = false;
};

Command query_form() {
  const auto flags = std::make_shared<QueryFlags>();
  return {.name = "query",
          .summary = "List the devices, models and iterations",
          .example = "npuscope msprof query -dir PROF_000001",
          .options = {folder_option(&flags->path),
                      {"--data-type,--id,--model-id,--iteration-id", &flags->details,
                       "Refused: see npuscope cluster"}},
          .run = [flags] {
            if (flags->details.empty()) return api::msprof_query(flags->path);
            throw usage_error(
                "msprof's cluster queries (--data-type) are not offered; 'npuscope cluster' and "
                "'npuscope query' answer those questions");
          }};
}

Command import_form() {
  const auto flags = std::make_shared<QueryFlags>();
  return {.name = "import",
          .summary = "Check that the captures can be read. Later steps need no parsed data, so none is kept",
          .example = "npuscope msprof import -dir PROF_000001",
          .options = {folder_option(&flags->path), {"--cluster", &flags->is_cluster, kNoEffect}},
          .run = [flags] { return api::msprof_query(flags->path); }};
}

// Of the form with --export=on.
struct Switches : MsprofExportOptions {
  std::string exports, parses, queries, analyzes, ignored;
  api::MsprofAnalyzeOptions analysis;
  std::vector<std::string> application, collection_flags;
};

Answer run_switches(Switches& flags) {
  const int count =
      (flags.exports == "on") + (flags.parses == "on") + (flags.queries == "on") + (flags.analyzes == "on");
  if (!flags.application.empty() || !flags.collection_flags.empty()) {
    throw usage_error(
        "collecting a profile needs the NPU and CANN's own msprof; npuscope reads what that recorded, "
        "as in: npuscope msprof --export=on --output=PROF_000001");
  }
  if (count != 1)
    throw usage_error("give one of --export=on, --parse=on, --query=on and --analyze=on. See --help.");
  if (flags.path.empty()) throw usage_error("give the capture's folder as --output");
  flags.analysis.path = flags.path;
  if (flags.analyzes == "on") return api::msprof_analyze(flags.analysis);
  if (flags.exports != "on") return api::msprof_query(flags.path);
  flags.summary = flags.timeline = flags.analysis.type == "text";
  // The database is always of the whole capture.
  flags.database = !flags.summary || !flags.model_id;
  if (!flags.summary) flags.model_id = flags.iteration_id = std::nullopt;
  return api::msprof_export(flags);
}

Command msprof_command() {
  const auto flags = std::make_shared<Switches>();
  const auto toggle = [](const char* name, std::string* state, const char* help) {
    return Option{name, state, help, false, {"on", "off"}};
  };
  std::vector<Option> options = {
      toggle("--export", &flags->exports, "Write the tables, the timeline and the database"),
      toggle("--parse", &flags->parses, "As import"),
      toggle("--query", &flags->queries, "As query"),
      toggle("--analyze", &flags->analyzes, "As analyze"),
      {"--output", &flags->path, "A PROF_* folder, or a folder of them"},
      type_option(&flags->analysis.type),
      format_option("--summary-format", &flags->format),
      reports_option("--reports", &flags->reports),
      rule_option("--rule", &flags->analysis.rules),
      toggle("--clear", &flags->ignored, kNoEffect),
      {"--python-path", &flags->ignored, kNoEffect},
      {"APPLICATION", &flags->application, "Refused: collecting needs the hardware"},
      {.names = kCollectionFlags, .target = &flags->collection_flags, .help = "Refused too"}};
  add_iteration_options(*flags, options);
  const Command exports{
      .name = "export",
      .summary = "Write the tables, the timeline or the database into the capture's folder",
      .example = "npuscope msprof export summary -dir PROF_000001",
      .subcommands = {export_form("summary", "Write <table>_<time>.csv", &MsprofExportOptions::summary),
                      export_form("timeline", "Write msprof_<time>.json", &MsprofExportOptions::timeline),
                      export_form("db", "Write msprof_<time>.db", &MsprofExportOptions::database)}};
  return {.name = "msprof",
          .summary = "msprof's export, analyze, query and import, with its flags and file names",
          .example = "npuscope msprof --export=on --output=PROF_000001",
          .options = std::move(options),
          .run = [flags] { return run_switches(*flags); },
          .subcommands = {exports, analyze_form(), query_form(), import_form()},
          .is_vendor_form = true};
}

const Registration kMsprof(msprof_command);

}  // namespace
}  // namespace npuscope::cli
