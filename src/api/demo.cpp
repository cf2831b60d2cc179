#include "api/demo.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/advise.h"
#include "api/demo_accuracy.h"
#include "api/export.h"
#include "api/info.h"
#include "api/layers.h"
#include "api/report.h"
#include "base/error.h"
#include "io/folder.h"
#include "synth/capture/capture_job.h"
#include "synth/training/job.h"

namespace npuscope::api {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view kLabel = "All data here is made up by 'npuscope demo'. No NPU ran it.";

// The demo replaces its own files, and must not do that to anyone else's.
void claim(const fs::path& folder) {
  const auto entries = list_folder(folder);
  const auto is_demos = [](const FolderEntry& entry) {
    return entry.name == "tables" || entry.name == "accuracy" || entry.name == "job" ||
           entry.name == "report.html" || entry.name == "accuracy.html";
  };
  if (std::ranges::count(entries, kMadeUpFile, &FolderEntry::name) == 0 &&
      std::ranges::any_of(entries, is_demos)) {
    throw usage_error(fmt::format("{}: holds files that the demo would overwrite; choose another with -o",
                                  folder.native()));
  }
}

void write_transformer_capture(const fs::path& folder, const fs::path& capture) {
  synth::CaptureJob job;
  job.model.layers = 8;
  job.model.tp = 2;
  job.model.steps = 3;
  job.model.ai_cpu_type = "Slice";
  OutputSet outputs;
  write_file(outputs, folder / kMadeUpFile, std::string(kLabel) + '\n');
  synth::write_capture(job, capture, outputs);
  outputs.commit();
}

// Eight ranks in four pipeline stages, of which one computes slowly.
void write_slow_job(const fs::path& folder) {
  const synth::TrainingJob job = {.layers = 16,
                                  .pp = 4,
                                  .dp = 2,
                                  .micro_batches = 6,
                                  .steps = 2,
                                  .records_memory = true,
                                  .slowdown = 1.3,
                                  .slow_rank = 5,
                                  .ai_cpu_type = "Slice"};
  OutputSet outputs;
  synth::write_training_job(job, folder, outputs);
  outputs.commit();
}

}  // namespace

Answer demo(const DemoOptions& options) {
  const fs::path& folder = options.output;
  const fs::path capture = folder / "PROF_made_up";
  claim(folder);
  write_transformer_capture(folder, capture);

  Answer answer;
  answer.facts.set("made_up", true).set("capture", capture.native());
  answer.say(std::string(kLabel), Tone::warning);
  const auto show = [&](std::string_view key, const std::string& arguments, Answer part) {
    answer.say("\n$ npuscope " + arguments, Tone::good);
    std::ranges::move(part.page, std::back_inserter(answer.page));
    answer.facts.set(key, std::move(part.facts));
    answer.losses.append(part.losses);
  };
  const std::string& path = capture.native();
  show("summary", path, summary({{capture}}));
  show("export", fmt::format("export {} -o {}", path, (folder / "tables").native()),
       export_tables({{capture}, folder / "tables"}));
  show("layers", "layers " + path, layers({{capture}}));
  show("advise", "advise " + path, advise({{capture}}));
  const fs::path dumps = folder / "accuracy";
  show("compare", fmt::format("compare {0}/target {0}/golden -o {0}", dumps.native()), demo_accuracy(dumps));
  show("accuracy_report", fmt::format("report {0}/target {0}/golden -o {0}.html", dumps.native()),
       report({{dumps / "target"}, dumps / "golden", folder / "accuracy.html"}));
  write_slow_job(folder / "job");
  show("report",
       fmt::format("report {0}/job --devices 16 --global-batch 48 --memory-gb 64 -o {0}/report.html",
                   folder.native()),
       report({.input = {folder / "job"},
               .output = folder / "report.html",
               .devices = 16,
               .global_batch = 48,
               .memory_gb = 64}));
  return answer;
}

}  // namespace npuscope::api
