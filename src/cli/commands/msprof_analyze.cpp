#include <fmt/chrono.h>

#include "api/advise.h"
#include "api/cluster.h"
#include "api/diff.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/command.h"

namespace npuscope::cli {

namespace {

namespace fs = std::filesystem;

// Takes the values of the vendor's options that change nothing here.
struct Unused {
  bool flag = false;
  std::string text;

  void accept(std::vector<Option>& options, std::initializer_list<const char*> flags,
              std::initializer_list<const char*> valued) {
    constexpr const char* kHelp = "Accepted, and has no effect";
    for (const char* names : flags) options.push_back({names, &flag, kHelp});
    for (const char* names : valued) options.push_back({names, &text, kHelp});
  }
};

fs::path workbook_in(const fs::path& folder, std::string_view name) {
  return folder / fmt::format("{}_{:%Y%m%d%H%M%S}.xlsx", name, fmt::localtime(std::time(nullptr)));
}

struct ClusterFlags : Unused {
  api::ClusterOptions cluster;
  std::string mode = "all";
  std::string ranks = "all";
};

Answer run_cluster(const ClusterFlags& flags) {
  constexpr std::int64_t kEveryStep = -1;
  api::ClusterOptions options = flags.cluster;
  const fs::path& input = options.profiles.path;
  if (input.empty()) throw usage_error("--profiling_path is required. See --help.");
  if (options.output.empty()) options.output = fs::is_directory(input) ? input : input.parent_path();
  options.output /= "cluster_analysis_output";
  options.writes_times = flags.mode != "communication_matrix";
  options.writes_matrix = flags.mode != "communication_time";
  if (options.profiles.step == kEveryStep) options.profiles.step.reset();
  for (const std::string_view word : split(flags.ranks == "all" ? "" : std::string_view(flags.ranks), ',')) {
    const auto rank = parse_number<std::int64_t>(trim(word));
    if (!rank) throw usage_error("--rank_list takes \"all\" or ranks, such as 0,1,8");
    options.profiles.ranks.push_back(*rank);
  }
  return api::cluster(options);
}

Command cluster_form() {
  const auto flags = std::make_shared<ClusterFlags>();
  Command command{
      .name = "cluster",
      .summary = "Write cluster_analysis_output",
      .example = "npuscope msprof-analyze cluster -m all -d ./profiles",
      .options = {{"-d,--profiling_path", &flags->cluster.profiles.path, "A folder of ranks' profiles"},
                  {"-o,--output_path", &flags->cluster.output, "The folder to write to (default: that one)"},
                  {"-m,--mode",
                   &flags->mode,
                   "Which files to write",
                   false,
                   {"all", "communication_time", "communication_matrix"}},
                  {"--rank_list", &flags->ranks, "Only these ranks, such as 0,1,8"},
                  {"--step_id", &flags->cluster.profiles.step, "Only this step"}},
      .run = [flags] { return run_cluster(*flags); },
  };
  flags->accept(command.options, {"--force", "--agent", "--data_simplification"},
                {"--parallel_mode", "--export_type"});
  return command;
}

Command compare_form() {
  struct Flags : Unused {
    api::DiffOptions diff{.host = true};
    fs::path folder = ".";
  };
  const auto flags = std::make_shared<Flags>();
  Command command{
      .name = "compare",
      .summary = "Compare two profiles into performance_comparison_result_<time>.xlsx",
      .example = "npuscope msprof-analyze compare -d new_ascend_pt -bp base_ascend_pt -o output",
      .options = {{"-d,--profiling_path", &flags->diff.next.path, "The profile to judge", true},
                  {"-bp,--benchmark_profiling_path", &flags->diff.base.path, "The one to judge it by", true},
                  {"-o,--output_path", &flags->folder, "The folder to write to (default: this one)"},
                  {"--base_step", &flags->diff.base.step, "Only this step of the benchmark"},
                  {"--comparison_step", &flags->diff.next.step, "Only this step of the other"}},
      .run =
          [flags] {
            flags->diff.output = workbook_in(flags->folder, "performance_comparison_result");
            return api::diff(flags->diff);
          },
  };
  flags->accept(command.options,
                {"--enable_profiling_compare", "--enable_operator_compare", "--enable_memory_compare",
                 "--enable_communication_compare", "--enable_api_compare", "--enable_kernel_compare",
                 "--disable_details", "--disable_module", "--use_input_shape", "--use_kernel_type", "--force",
                 "--agent"},
                {"--max_kernel_num", "--op_name_map", "--gpu_flow_cat"});
  return command;
}

Command advisor_form() {
  struct Flags : Unused {
    api::AdviseOptions advise;
    fs::path folder = ".";
  };
  const auto flags = std::make_shared<Flags>();
  Command command{
      .name = "advisor",
      .summary = "Write what to fix first to log/mstt_advisor_<time>.xlsx",
      .example = "npuscope msprof-analyze advisor all -d ./profiles",
      .options =
          {{"SCOPE", &flags->text, "Each gives all findings", false, {"all", "computation", "schedule"}},
           {"-d,--profiling_path", &flags->advise.profiles.path, "A profile, or a folder of ranks", true},
           {"-o,--output_path", &flags->folder, "The folder to write to (default: this one)"}},
      .run =
          [flags] {
            flags->advise.output = workbook_in(flags->folder / "log", "mstt_advisor");
            return api::advise(flags->advise);
          },
  };
  flags->accept(command.options, {"--force", "--agent"},
                {"-bp,--benchmark_profiling_path", "-cv,--cann_version", "-tv,--torch_version",
                 "-pt,--profiling_type", "-l,--language"});
  return command;
}

// Without a subcommand, the vendor's program is its cluster analysis.
Command msprof_analyze_command() {
  Command command = cluster_form();
  command.name = "msprof-analyze";
  command.summary = "cluster, compare and advisor with msprof-analyze's flags";
  command.subcommands = {cluster_form(), compare_form(), advisor_form()};
  command.is_vendor_form = true;
  return command;
}

const Registration kMsprofAnalyze(msprof_analyze_command);

}  // namespace
}  // namespace npuscope::cli
