#pragma once

#include <vector>

#include "profile/layers/kernels.h"

namespace npuscope::profile {

// One micro-batch's run through consecutive layers. Recomputed layers are part of a backward pass.
struct Pass {
  bool is_backward = false;
  // Never empty. Each starts where the one before ends.
  std::vector<Layer> layers;

  Rows rows() const { return {layers.front().rows.begin, layers.back().rows.end}; }
};

std::vector<Pass> find_passes(const Kernels& kernels, Rows rows);

}  // namespace npuscope::profile
