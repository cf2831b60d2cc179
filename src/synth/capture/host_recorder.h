#pragma once

#include <span>

#include "base/hash_map.h"
#include "synth/capture/capture_job.h"
#include "synth/capture/record_files.h"
#include "synth/capture/task.h"
#include "synth/training/kernel.h"

namespace npuscope::synth {

// Writes what CANN records on the host.
class HostRecorder {
 public:
  HostRecorder(const CaptureJob& job, const std::filesystem::path& capture, OutputSet& outputs);

  // The calls that follow are made by this thread.
  void use_thread(std::uint32_t thread) { thread_ = thread; }
  // When the last call returned. The next begins then, or at a later time that the host waits for.
  Nanos now() const { return now_; }
  void synchronise(Nanos until);
  void idle(Nanos duration) { now_ += duration; }

  void launch_kernel(const Kernel& kernel, const std::string& name, const StreamTask& task);
  void launch_collective(const Kernel& kernel, std::span<const StreamTask> tasks);
  void flip(const StreamTask& flip);
  void launch_on_dpu(std::uint32_t task_id);
  // Calls between the two belong to the model's graph.
  void begin_model_load(std::uint32_t model, const std::string& name);
  void end_model_load(std::uint32_t model);
  void finish(Nanos end);

 private:
  template <std::size_t Size>
  RecordBytes<Size> header(std::uint16_t level, std::uint32_t type) const;
  void add(std::string_view series, std::string_view record);
  void call(std::uint16_t level, std::uint32_t type, Nanos begin, std::uint64_t item);
  void model_event(std::uint32_t model);
  void track(const StreamTask& task, std::uint64_t kernel_hash);
  void describe(const Kernel& kernel, std::uint64_t name, std::uint64_t type, const StreamTask& task);
  std::uint64_t hash_of(const std::string& text);

  const CaptureJob& job_;
  std::filesystem::path folder_;
  OutputSet& outputs_;
  RecordFiles files_;
  HashMap<std::string, std::uint64_t> hashes_;
  Nanos now_ = 1'000'000;
  std::uint32_t thread_ = 0;
  bool is_loading_ = false;
};

}  // namespace npuscope::synth
