#include "cli/command.h"
#include "synth/capture/capture_job.h"

namespace npuscope::cli {
namespace {

struct CaptureOptions {
  std::filesystem::path folder;
  synth::CaptureJob job;
};

Answer write_capture(const CaptureOptions& options) {
  OutputSet outputs;
  Answer answer{.facts = synth::write_capture(options.job, options.folder, outputs)};
  outputs.commit();
  answer.say("Wrote " + options.folder.string());
  return answer;
}

Command capture_command() {
  const auto options = std::make_shared<CaptureOptions>();
  synth::CaptureJob& job = options->job;
  return {
      .name = "capture",
      .summary = "A raw PROF_* capture of a transformer's training",
      .example = "npuscope-synth capture PROF_made_up --tp 2 --steps 10",
      .options =
          {
              {"FOLDER", &options->folder, "The folder to create", true},
              {"--chip", &job.platform_version, "The platform version: 0, 1, 4, 5, 7 or 15"},
              {.names = "--devices",
               .target = &job.devices,
               .help = "The devices' ids",
               .comma_separated = true},
              {"--level", &job.model.level, "The profiling level"},
              {"--metrics", &job.metrics, "The metric set, or none"},
              {"--layers", &job.model.layers, "The model's layers"},
              {"--tp", &job.model.tp, "Tensor parallelism, which adds collectives"},
              {"--ai-cpu-type", &job.model.ai_cpu_type, "A type of kernel that runs on the AI CPU"},
              {"--steps", &job.model.steps, "Steps or iterations"},
              {"--ops", &job.most_ops, "Stop after so many operators on each device"},
              {"--streams", &job.streams, "Streams that take turns"},
              {"--host-threads", &job.threads, "Host threads that take turns"},
              {"--first-task-id", &job.first_task_id, "Where each stream's ids begin"},
              {"--distinct-names", &job.has_distinct_names, "Give each operator a name of its own"},
              {"--unmatched-period", &job.unmatched_period, "One in so many launches never runs"},
              {"--graph", &job.is_graph, "Load the step as a graph model, and replay it"},
              {"--dpu-tasks", &job.dpu_tasks, "Tasks on a DPU"},
              {"--framework", &job.has_framework, "Write an *_ascend_pt folder, with FRAMEWORK"},
              {"--no-task-queue", &job.has_no_task_queue, "The framework launches kernels itself"},
              {"--framework-rank", &job.framework_rank, "The rank that the framework states"},
              {"--slice-bytes", &job.slice_bytes, "The size of a slice"},
          },
      .run = [options] { return write_capture(*options); },
  };
}

const Registration kCapture(capture_command);

}  // namespace
}  // namespace npuscope::cli
