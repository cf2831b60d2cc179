#pragma once

#include <cstdint>
#include <limits>

#include "tensor/tensor.h"

namespace npuscope {

// What one pass learns of a tensor. Complex numbers count by their magnitude, booleans as 0 and 1.
struct TensorStatistics {
  std::int64_t count = 0;
  std::int64_t nans = 0;
  std::int64_t positive_infinities = 0;
  std::int64_t negative_infinities = 0;

  // The rest is of the finite elements alone.
  std::int64_t zeros = 0;
  std::int64_t negatives = 0;
  double min = std::numeric_limits<double>::infinity();
  double max = -std::numeric_limits<double>::infinity();
  double sum = 0;
  double abs_sum = 0;
  double square_sum = 0;

  std::int64_t infinities() const { return positive_infinities + negative_infinities; }
  std::int64_t finite() const { return count - nans - infinities(); }
  std::int64_t positives() const { return finite() - zeros - negatives; }
  // NaN if nothing is finite.
  double mean() const;
  double abs_mean() const;
  double norm() const;

  // As frameworks compute them, over all elements: infinities take part, and one NaN makes all four NaN.
  struct Summary {
    double max;
    double min;
    double mean;
    double norm;
  };
  Summary with_non_finite() const;

  void merge(const TensorStatistics& other);
};

// One pass, on all threads if the tensor is large. The result does not depend on their number.
TensorStatistics tensor_statistics(const Tensor& tensor);

// The zlib CRC-32 of the row-major elements, which msprobe calls md5.
std::uint32_t tensor_crc32(const Tensor& tensor);

}  // namespace npuscope
