#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "dump/dump.h"
#include "tensor/scan.h"

namespace npuscope::dump {

// What is known of a number: it lies between two bounds, which meet if it is known exactly.
struct Estimate {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  static Estimate exactly(double value) { return {value, value}; }
  std::optional<double> exact() const { return low < high ? std::nullopt : std::optional(low); }
};

// What is known of a tensor, from its elements or else from the statistics that were recorded of it.
// Measured values are of the finite elements; recorded ones are as the framework gave them.
struct Measurement {
  double count = 0;
  Estimate max;
  Estimate min;
  Estimate mean;
  Estimate abs_mean;
  Estimate deviation;
  Estimate norm;
  Estimate nans;
  Estimate positive_infinities;
  Estimate negative_infinities;
  Estimate infinities;
  Estimate non_finite;
  Estimate zeros;
  Estimate negatives;
  Estimate positives;
  // In the order of the request. There are no changes without the elements of both tensors.
  std::vector<Estimate> counts_in_range;
  std::vector<TensorChange> changes;
};

Measurement measure(TensorScan scan);
// Everything that follows from an item's recorded statistics.
Measurement measure(const Dump& dump, const Item& item, const std::vector<ValueRange>& ranges);

}  // namespace npuscope::dump
