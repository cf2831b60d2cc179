#include "api/msprobe.h"

#include "cli/command.h"

namespace npuscope::cli {

namespace {

struct CompareFlags : api::MsprobeCompareOptions {
  std::string release;
  std::string mode;
  bool logs_tensors = false;
};

Option mapping_option(const char* names, std::filesystem::path* file, const char* help) {
  return {.names = names, .target = file, .help = help, .value_is_optional = true};
}

Command compare_form() {
  const auto flags = std::make_shared<CompareFlags>();
  api::CompareOptions& compare = flags->compare;
  return {
      .name = "compare",
      .summary = "Compare two dumps into compare_result_<time>.csv",
      .example = "npuscope msprobe compare -tp npu_dump/step0 -gp gpu_dump/step0 -o output",
      .options =
          {
              {"-tp,--target_path", &compare.runs.target, "The dump of the run under test", true},
              {"-gp,--golden_path", &compare.runs.golden, "The dump of the reference run", true},
              {"-o,--output_path", &compare.output, "The folder to write to (default: output)"},
              {"--xlsx", &compare.xlsx, "Write a workbook instead"},
              {"-fm,--fuzzy_match", &compare.fuzzy,
               "Pair calls whatever their API's prefix or their module's class"},
              {"-da,--diff_analyze", &flags->diff_analyze,
               "Write JSON, and the origin as diff_analyze_<time>.json"},
              {"-dm,--data_mapping", &compare.mappings.data, "A YAML file that pairs rows by name"},
              mapping_option("-cm,--cell_mapping", &compare.mappings.cell,
                             "A YAML file that renames modules"),
              mapping_option("-am,--api_mapping", &compare.mappings.api, "A YAML file that renames APIs"),
              mapping_option("-lm,--layer_mapping", &compare.mappings.layer,
                             "A YAML file that renames layers"),
              {"-tensor_log,--is_print_compare_log", &flags->logs_tensors, "Accepted, and has no effect"},
              {"-m,--mode", &flags->mode, "The kind of dump", false, {"auto"}},
              number_list("--step", compare.runs.steps, "Only these steps"),
              number_list("--rank", compare.runs.ranks, "Only these ranks"),
              {"--release", &flags->release, "Name the files as this release did", false, {"1.0.1"}},
              {"--stack_mode", &flags->stack_mode, "With --release, keep the column of stacks"},
              {"--advisor", &flags->advisor, "Also write the origin as advisor_<time>.txt"},
          },
      .run =
          [flags] {
            flags->as_first_release = !flags->release.empty();
            return api::msprobe_compare(*flags);
          },
  };
}

Command overflow_form() {
  const auto options = std::make_shared<api::MsprobeOverflowOptions>();
  return {
      .name = "overflow_check",
      .summary = "Write the first NaN or infinity to anomaly_analyze_<time>.json",
      .example = "npuscope msprobe overflow_check -i npu_dump/step0 -o output",
      .options =
          {
              {"-i,--input_path", &options->overflow.path, "A dump", true},
              {"-o,--output_path", &options->output, "The folder to write to (default: output)"},
          },
      .run = [options] { return api::msprobe_overflow_check(*options); },
  };
}

Command msprobe_command() {
  return {
      .name = "msprobe",
      .summary = "msprobe's compare and overflow_check, with its flags and file names",
      .example = "npuscope msprobe compare -tp npu_dump/step0 -gp gpu_dump/step0",
      .subcommands = {compare_form(), overflow_form()},
      .is_vendor_form = true,
  };
}

const Registration kMsprobe(msprobe_command);

}  // namespace
}  // namespace npuscope::cli
