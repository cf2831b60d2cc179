#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "base/value.h"
#include "io/output.h"

// A made-up transformer job on made-up devices, whose structure and faults are known.
namespace npuscope::synth {

struct TrainingJob {
  std::int64_t layers = 4;
  std::int64_t hidden = 2048;
  std::int64_t ffn = 5632;
  std::int64_t heads = 16;
  std::int64_t kv_heads = 8;
  std::int64_t vocabulary = 32000;
  std::int64_t sequence = 4096;
  std::int64_t micro_batch_size = 1;
  // "rms", "layer", "unfused", or "add" for a norm that is fused with the residual sum.
  std::string norm = "rms";
  // 1: attention and MLP side by side. 2: one before each. 3: and one inside attention. 4: and one each for
  // queries and keys instead. 6: and one after each half.
  std::int64_t norms = 2;
  // "fused", "unfused", or "unnamed" for attention and activations with names that no tool knows.
  std::string attention = "fused";
  std::int64_t experts = 0;
  // With experts, the first layers are dense, and after them every `expert_period`-th has experts.
  std::int64_t dense_layers = 0;
  std::int64_t expert_period = 1;

  std::int64_t tp = 1;
  std::int64_t pp = 1;
  std::int64_t dp = 1;
  std::int64_t virtual_stages = 1;
  std::int64_t micro_batches = 2;
  // "none", "selective" or "full".
  std::string recompute = "none";
  bool is_forward_only = false;

  std::int64_t steps = 1;
  std::int64_t level = 1;
  bool marks_steps = true;
  bool records_memory = false;
  bool omits_kernels = false;
  // One in so many kernels is followed by one of another stream; 0 for none.
  std::int64_t stray_period = 0;
  // Before each kernel.
  double host_gap_us = 2;

  // The planted faults take `slowdown` times as long: a rank's kernels, what a rank sends, a type of kernel.
  double slowdown = 1.5;
  std::optional<std::int64_t> slow_rank;
  std::optional<std::int64_t> slow_link;
  std::string slow_type;
  // This type of kernel runs on the AI CPU, slowly.
  std::string ai_cpu_type;

  std::int64_t ranks() const { return tp * dp * pp; }
  std::int64_t stage_of(std::int64_t rank) const { return rank / (tp * dp); }
};

// Writes a `rank<N>_ascend_pt` folder for each rank, and returns the truth: each stage's rows and parts.
Value write_training_job(const TrainingJob& job, const std::filesystem::path& folder, OutputSet& outputs);

}  // namespace npuscope::synth
