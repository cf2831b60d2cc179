#pragma once

#include <vector>

#include "profile/layers/kernels.h"

namespace npuscope::profile {

// The rows that certainly belong to one run of a layer: from its first norm to its MLP's activation, or
// backward from the activation's gradient to the norm's. The rows around it are shared out later.
struct Core {
  Rows rows;
  // Where attention gives way to the MLP, or backward the MLP to attention.
  Row middle = 0;
  // Forward, the last matmul before `middle`; backward, the MLP's norm. What follows it resembles what
  // follows the layer.
  Row inner_end = 0;
  Direction direction = Direction::forward;
  bool has_experts = false;
  // No other block lies between it and the previous core, which has the same direction.
  bool is_adjacent = false;
};

// In order of time. None is marked as recomputed yet.
std::vector<Core> find_cores(const Kernels& kernels, Rows rows);

}  // namespace npuscope::profile
