#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/value.h"
#include "io/output.h"
#include "synth/training/job.h"

// A raw capture of the made-up transformer, as a chip and CANN would record it.
namespace npuscope::synth {

struct CaptureJob {
  // Its first stage runs on each device, `model.steps` times.
  TrainingJob model;
  // Stops early after so many operators on each device; 0 for no limit.
  std::int64_t most_ops = 0;
  std::int64_t platform_version = 5;
  std::vector<std::int64_t> devices = {0};
  // The metric set of both kinds of core, or "none"; empty for the chip's default.
  std::string metrics;
  // Kernels take turns on these.
  std::int64_t streams = 1;
  std::int64_t threads = 1;
  std::int64_t first_task_id = 0;
  // Each operator gets a name of its own.
  bool has_distinct_names = false;
  // One in so many launches never runs; 0 for none.
  std::int64_t unmatched_period = 0;
  // The step is a graph model that is loaded once and replayed, with a step trace.
  bool is_graph = false;
  std::int64_t dpu_tasks = 0;
  // The folder is torch_npu's: the capture, with the framework's records beside it.
  bool has_framework = false;
  bool has_no_task_queue = false;
  std::int64_t framework_rank = 0;
  // By default, a multiple of every record's size.
  std::int64_t slice_bytes = 1280 * 1600;
};

// Writes a PROF_* folder. Returns the truth: `ops`, the operators that ran, as a table.
Value write_capture(const CaptureJob& job, const std::filesystem::path& folder, OutputSet& outputs);

}  // namespace npuscope::synth
