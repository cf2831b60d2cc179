#include "tensor/sketch.h"

#include <random>

#include "tensor/pieces.h"

namespace npuscope {

namespace {

constexpr std::size_t kSums = std::tuple_size_v<TensorSketch>;
// A prime, so that the signs do not repeat with the rows of a tensor.
constexpr std::size_t kSignsPerSum = 1021;
constexpr std::size_t kPeriod = kSums * kSignsPerSum;
constexpr std::size_t kElementsPerTask = 128 * kBlockSize;

// One period, and then enough of the next for a block to start anywhere.
const std::vector<float>& signs() {
  static const std::vector<float> table = [] {
    std::vector<float> values(kPeriod + kBlockSize);
    // The standard fixes this engine's output, but not what std::shuffle makes of it.
    std::mt19937 random(1);
    for (std::size_t index = 0; index < kPeriod; ++index) {
      const std::size_t row = index / kSums;
      values[index] = row % 2 == 0 ? 1 : -1;
      std::swap(values[index], values[random() % (row + 1) * kSums + index % kSums]);
    }
    std::copy_n(values.begin(), kBlockSize, values.begin() + kPeriod);
    return values;
  }();
  return table;
}

struct Part {
  TensorStatistics statistics;
  TensorSketch sketch{};
};

// Reads float32 where it lies.
std::optional<TensorStatistics> try_quickly(DType dtype, std::string_view elements,
                                            BlockReader<float>& reader, const float* block_signs,
                                            TensorSketch& sketch) {
  const std::size_t count = elements.size() / element_size(dtype);
  if (count % kBlockStep != 0) return std::nullopt;
  const bool is_in_place =
      dtype == DType::float32 && reinterpret_cast<std::uintptr_t>(elements.data()) % alignof(float) == 0;
  if (!is_in_place) reader.load(elements);
  const float* const values =
      is_in_place ? reinterpret_cast<const float*>(elements.data()) : reader.block().values.data();
  return best_kernels().quick_sketch({values, count}, block_signs, sketch);
}

template <class Number>
Part measure(const Tensor& tensor, std::size_t begin, std::size_t end) {
  const BlockKernels<Number>& kernels = best_kernels().of<Number>();
  Part part;
  BlockReader<Number> reader(tensor, begin, end);
  for (; begin < end; begin += kBlockSize) {
    const std::string_view elements = reader.take_elements();
    const float* const block_signs = &signs()[begin % kPeriod];
    std::optional<TensorStatistics> statistics;
    if constexpr (std::is_same_v<Number, float>) {
      statistics = try_quickly(tensor.dtype(), elements, reader, block_signs, part.sketch);
    }
    if (!statistics) {
      reader.load(elements);
      statistics = kernels.statistics(reader.block());
      kernels.add_to_sketch(reader.block(), block_signs, part.sketch);
    }
    part.statistics.merge(*statistics);
  }
  return part;
}

}  // namespace

std::span<const float> sketch_signs() { return std::span(signs()).first(kPeriod); }

TensorStatistics tensor_statistics(const Tensor& tensor, TensorSketch& sketch) {
  const auto measure_range = fits_float32(tensor.dtype()) ? measure<float> : measure<double>;
  const std::size_t count = tensor.count();
  std::vector<Part> parts((count + kElementsPerTask - 1) / kElementsPerTask);
  parallel_ranges(count, kElementsPerTask, [&](std::size_t begin, std::size_t end) {
    parts[begin / kElementsPerTask] = measure_range(tensor, begin, end);
  });
  TensorStatistics statistics;
  sketch = {};
  for (const Part& part : parts) {
    statistics.merge(part.statistics);
    std::ranges::transform(sketch, part.sketch, sketch.begin(), std::plus());
  }
  return statistics;
}

}  // namespace npuscope
