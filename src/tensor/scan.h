#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tensor/statistics.h"

namespace npuscope {

// Both bounds belong to it.
struct ValueRange {
  double low;
  double high;
};

// x is close to p if |x - p| <= atol + rtol * |p|, or if both are the same infinity.
struct Closeness {
  double rtol = 0;
  double atol = 0;
};

// MindSpore's default.
inline constexpr double kUpdateRatioEpsilon = 1e-9;

// How a tensor x differs from its earlier self p.
struct TensorChange {
  // The positions that are finite in both, and sums over those.
  std::int64_t finite = 0;
  double abs_change_sum = 0;
  double previous_abs_sum = 0;
  std::int64_t close = 0;
  std::int64_t both_nan = 0;

  // mean |x - p| / (mean |p| + epsilon).
  double update_ratio(double epsilon) const;
};

// What to find in the same pass as the statistics.
struct ScanRequest {
  bool wants_deviation = false;
  std::vector<ValueRange> ranges;
  // A tensor of the same shape, and one `closeness` for each change to measure against it.
  std::optional<Tensor> previous;
  std::vector<Closeness> closeness;
};

struct TensorScan {
  TensorStatistics statistics;
  // The sum of (x - mean)^2 over the finite elements, if asked for.
  std::optional<double> squared_deviations;
  // In the order of the request.
  std::vector<std::int64_t> counts_in_range;
  std::vector<TensorChange> changes;

  // With the divisor n - 1; 0 for fewer than two elements.
  std::optional<double> standard_deviation() const;
  void merge(const TensorScan& other);
};

TensorScan scan_tensor(const Tensor& tensor, const ScanRequest& request);

// Of x - p, in double precision, where a difference no larger than `negligible` counts as 0.
TensorScan scan_difference(const Tensor& current, const Tensor& previous, double negligible);

// Counts the elements in `bins` equal parts of a finite range. Only the last part includes its upper end.
std::vector<std::int64_t> tensor_histogram(const Tensor& tensor, ValueRange range, std::size_t bins);

}  // namespace npuscope
