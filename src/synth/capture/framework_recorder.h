#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "synth/capture/host_recorder.h"

namespace npuscope::synth {

// Writes what torch_npu records around a capture's launches. It keeps time by the host's recorder.
class FrameworkRecorder {
 public:
  FrameworkRecorder(const CaptureJob& job, HostRecorder& host) : job_(job), host_(host) {}

  void begin_step(std::int64_t step);
  // Between the two, `thread` launches the kernel. Backward kernels come from autograd's thread.
  void begin_launch(const Kernel& kernel, std::uint32_t thread, bool is_backward);
  void end_launch();
  void end_step();
  // Writes FRAMEWORK and the profiler's settings.
  void finish(const std::filesystem::path& folder, OutputSet& outputs);

 private:
  enum class Scope : std::uint8_t { function = 0, backward = 1, user = 7 };
  enum class Mark : std::uint8_t { enqueue_start, enqueue_end, dequeue_start, dequeue_end };
  enum class Action : std::uint8_t { allocate, release, deactivate };
  struct OpenOperator {
    std::string name;
    Scope scope = Scope::function;
    std::int64_t sequence = -1;
    std::string shapes;
    std::uint32_t thread = 0;
    std::uint64_t start = 0;
  };
  struct Block {
    std::int64_t address = 0;
    std::int64_t bytes = 0;
  };

  std::uint64_t tick();
  void add(const std::string& file, std::string_view record);
  void open(OpenOperator op);
  void close_until(std::size_t depth);
  void mark(Mark kind, std::uint32_t thread);
  void python_call(std::uint64_t key, bool is_return);
  void change_memory(Block block, Action action, std::uint32_t thread);
  void allocate_output(std::int64_t bytes);

  const CaptureJob& job_;
  HostRecorder& host_;
  std::map<std::string, std::string> files_;
  std::vector<OpenOperator> open_;
  std::vector<Block> live_;
  std::string queued_name_;
  std::uint32_t thread_ = 0;
  std::uint32_t launching_thread_ = 0;
  std::int64_t launches_ = 0;
  std::vector<std::int64_t> awaiting_gradients_;
  std::int64_t allocated_ = 0;
  std::int64_t reserved_ = 0;
};

}  // namespace npuscope::synth
