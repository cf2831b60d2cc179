#pragma once

#include <memory>
#include <vector>

#include "synth/training/transformer.h"

namespace npuscope::synth {

// What each rank of one pipeline stage runs, in order.
struct StageProgram {
  std::unique_ptr<const Transformer> model;
  // One step, into `model`. Every step is the same.
  std::vector<const Kernel*> kernels;
  // The parts of that step, as `npuscope layers` should find them.
  Value::Array parts;
};

StageProgram program_of(const TrainingJob& job, std::int64_t stage);

}  // namespace npuscope::synth
