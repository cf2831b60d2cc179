#pragma once

#include <cstdint>

#include "profile/layers/structure.h"

namespace npuscope::profile {

// A transformer's sizes, whole rather than as one rank holds them. 0 is unknown.
struct ModelShape {
  std::int64_t hidden = 0;
  std::int64_t ffn = 0;
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t head_dim = 0;
  std::int64_t vocabulary = 0;
  std::int64_t experts = 0;
  std::int64_t experts_per_token = 0;
  std::int64_t expert_ffn = 0;
  // Of one layer's matrices: its attention, its MLP if dense, one expert, and what all tokens use beside
  // the experts.
  double attention_parameters = 0;
  double mlp_parameters = 0;
  double expert_parameters = 0;
  double shared_parameters = 0;
};

// What the shapes of a rank's kernels say. 0 is unknown.
struct RunShape {
  ModelShape model;
  std::int64_t sequence = 0;
  std::int64_t micro_batch_size = 0;
  // From the metadata, else from how much narrower than the model a layer with collectives has its attention.
  std::int64_t tensor_parallel = 1;
  bool has_fused_attention = false;
  // The size of the gradient buffers that the step clears.
  double rank_parameters = 0;
};

RunShape find_run_shape(const Profile& profile, const OpClasses& classes, const StepStructure& step);

}  // namespace npuscope::profile
