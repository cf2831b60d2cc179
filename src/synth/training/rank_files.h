#pragma once

#include <array>
#include <string>

#include "io/text_buffer.h"
#include "synth/training/run.h"

// The files that torch_npu's profiler writes for one rank.
namespace npuscope::synth {

inline constexpr std::int64_t kDevicesPerNode = 8;

struct RankGroup {
  std::string_view role;
  std::string id;
  std::uint64_t hash = 0;
  std::vector<std::int64_t> ranks;
};

struct RankRun {
  const TrainingJob& job;
  std::int64_t rank;
  const StageProgram& program;
  const std::vector<KernelRun>& runs;
  // By GroupRole.
  std::array<RankGroup, 3> groups;

  const Kernel& kernel(std::size_t row) const { return *program.kernels[row % program.kernels.size()]; }
  std::size_t step(std::size_t row) const { return 1 + row / program.kernels.size(); }
  const RankGroup& group(const Kernel& kernel) const {
    return groups[static_cast<std::size_t>(kernel.group)];
  }
};

// Numbers the operators of each group in turn, as the communication library does.
class OperatorNames {
 public:
  std::string next(const RankRun& rank, const Kernel& kernel);

 private:
  std::array<std::size_t, 3> counts_{};
};

void write_kernel_details(const RankRun& rank, const Sink& sink);
void write_step_times(const RankRun& rank, const Sink& sink);
void write_operator_memory(const RankRun& rank, const Sink& sink);
void write_memory_record(const RankRun& rank, const Sink& sink);
void write_communication(const RankRun& rank, const Sink& sink);
void write_communication_matrix(const RankRun& rank, const Sink& sink);

}  // namespace npuscope::synth
