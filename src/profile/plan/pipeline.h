#pragma once

#include <cstdint>
#include <vector>

namespace npuscope::profile::plan {

// How long one micro-batch keeps a device busy in one chunk, sending its result included.
struct ChunkTime {
  double forward = 0;
  double backward = 0;
};

// Runs Megatron's schedule pass by pass, and returns when each stage ends its last one. `chunks` are in the
// model's order; with more of them than stages, `stages` must divide `micro_batches`.
std::vector<double> simulate_pipeline(const std::vector<ChunkTime>& chunks, std::uint32_t stages,
                                      std::uint32_t micro_batches);

// The first stage, which ends last, cannot end before this.
double pipeline_lower_bound(const std::vector<ChunkTime>& chunks, std::uint32_t stages,
                            std::uint32_t micro_batches);

}  // namespace npuscope::profile::plan
