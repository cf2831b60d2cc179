#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>

#include "tensor/distance.h"
#include "tensor/scan.h"
#include "tensor/sketch.h"

// The SIMD loops, compiled once for each instruction set. Only src/tensor and its tests call them.
namespace npuscope {

// Few enough elements for every loop after the first to find them in the first-level cache.
inline constexpr std::size_t kBlockSize = 2048;
// A multiple of any vector's lanes.
inline constexpr std::size_t kBlockStep = 16;

// Widened elements. NaNs follow them up to a whole step, so that no loop needs a tail.
template <class Number>
struct Block {
  alignas(64) std::array<Number, kBlockSize> values;
  std::size_t size = 0;

  std::size_t padded_size() const { return (size + kBlockStep - 1) / kBlockStep * kBlockStep; }
};

// Sums are in double precision whatever the number type.
template <class Number>
struct BlockKernels {
  using Numbers = Block<Number>;
  TensorStatistics (*statistics)(const Numbers&);
  double (*squared_deviations)(const Numbers&, double mean);
  std::int64_t (*count_in_range)(const Numbers&, ValueRange);
  TensorChange (*change)(const Numbers& current, const Numbers& previous, Closeness);
  void (*add_to_sketch)(const Numbers&, const float* signs, TensorSketch&);
  // Overwrites the positions that are not finite.
  TensorDistance (*distance)(Numbers& target, Numbers& golden);
};

struct Kernels {
  std::string_view instruction_set;
  void (*widen_float16)(std::string_view elements, float* out);
  void (*widen_bfloat16)(std::string_view elements, float* out);
  // The statistics and the sketch of up to a block of whole steps, from one loop that sums in float32.
  // Gives nothing, and adds nothing, if a value is not finite or the squares leave that type's range.
  std::optional<TensorStatistics> (*quick_sketch)(std::span<const float> values, const float* signs,
                                                  TensorSketch&);
  BlockKernels<float> for_float;
  BlockKernels<double> for_double;

  template <class Number>
  const BlockKernels<Number>& of() const {
    if constexpr (std::is_same_v<Number, float>) {
      return for_float;
    } else {
      return for_double;
    }
  }
};

// Those that this processor can run, fastest first.
std::span<const Kernels> runnable_kernels();
inline const Kernels& best_kernels() { return runnable_kernels().front(); }

}  // namespace npuscope
