#pragma once

#include <span>

#include "dump/analysis/compare/comparison.h"
#include "dump/analysis/op_family.h"

namespace npuscope::dump {

// The values that an entry's outputs were computed from.
struct Operands {
  // Its own inputs and parameters; of a parameter's gradient, the gradients that reached its module.
  std::span<const Row> direct;
  // Of a backward entry, all values of its forward call.
  std::span<const Row> saved;
};

// By how much a call magnifies relative errors on their way to an output: 1 or more. It is large where
// terms cancel, and is estimated from the sizes of the operands and the result.
double magnification(const Comparison& comparison, Family family, const Operands& operands,
                     const Row& output);

}  // namespace npuscope::dump
