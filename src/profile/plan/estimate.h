#pragma once

#include <vector>

#include "profile/plan/piece_costs.h"
#include "profile/plan/pipeline.h"
#include "profile/plan/stage_load.h"

namespace npuscope::profile::plan {

struct Estimate {
  Layout layout;
  double step_ms = 0;
  // Of the busiest stage. It adds up to the step.
  TimeUse time;
  // The most that each stage allocates.
  std::vector<double> peak_bytes;
  // What the fullest device must have: that, the allocator's slack, and the runtime's own memory.
  double needed_bytes = 0;
  Source time_source = Source::measured;
  Source memory_source = Source::measured;
  // None if the layout does not use such links.
  std::optional<Source> node_source;
  std::optional<Source> network_source;
};

// One layout's step, in as much detail as is asked for. It refers to its arguments, and sees a change to
// the layout's recomputation or optimizer.
class StepModel {
 public:
  StepModel(const Job& job, const Calibration& calibration, const PieceCosts& costs, const Layout& layout);

  double needed_bytes() const;
  // Much faster than `estimate`, and never above its step time.
  double lower_bound_ms() const;
  Estimate estimate() const;

 private:
  double recomputed_share(const Chunk& chunk) const;
  TimeUse pass(std::size_t chunk, bool is_backward) const;
  std::vector<ChunkTime> chunk_times() const;
  double reduction_ms(std::uint32_t stage, double backward_ms) const;
  TimeUse update(std::uint32_t stage) const;
  double embedding_sum_ms() const;
  double step_end(const std::vector<double>& stage_ends, const std::vector<ChunkTime>& times) const;
  double peak_bytes(std::uint32_t stage) const;

  const Job& job_;
  const Calibration& calibration_;
  const PieceCosts& costs_;
  const Layout& layout_;
  LayoutLinks links_;
  std::vector<Chunk> chunks_;
  std::vector<Parameters> parameters_;
};

Estimate estimate_step(const Job& job, const Calibration& calibration, const Layout& layout);

}  // namespace npuscope::profile::plan
