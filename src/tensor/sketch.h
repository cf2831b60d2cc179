#pragma once

#include <array>
#include <span>

#include "tensor/statistics.h"

namespace npuscope {

// Sum k adds sign(i) * x[i] over the row-major positions i with i % 8 == k, leaving out what is not finite.
using TensorSketch = std::array<double, 8>;

// sign(i) is item i % size of these: +1 or -1, balanced within each sum. Recorded sketches depend on them,
// so they must never change.
std::span<const float> sketch_signs();

// The statistics and the sketch from one pass over a tensor in memory. For speed, the sums within a
// block of 2,048 elements may have only the precision of float32.
TensorStatistics tensor_statistics(const Tensor& tensor, TensorSketch& sketch);

}  // namespace npuscope
