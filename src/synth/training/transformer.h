#pragma once

#include "synth/training/job.h"
#include "synth/training/kernel.h"

namespace npuscope::synth {

// The kernels of each piece of a step, on one rank.
struct Transformer {
  struct Layer {
    Kernels forward;
    // Empty without full recomputation.
    Kernels recomputed;
    Kernels backward;
  };

  Layer dense;
  Layer sparse;
  Kernels prologue;
  Kernels embedding;
  Kernels rotary_table;
  Kernels loss;
  Kernels loss_backward;
  Kernels embedding_backward;
  Kernels gradient_sync;
  Kernels optimizer;
  Kernels logging;
  // By whether they carry gradients.
  Kernels sends;
  Kernels receives;
  Kernel stray;
  std::int64_t parameters = 0;
};

bool has_experts(const TrainingJob& job, std::int64_t layer);

Transformer transformer_of(const TrainingJob& job, std::int64_t stage);

}  // namespace npuscope::synth
