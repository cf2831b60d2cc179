#pragma once

#include <algorithm>
#include <vector>

namespace npuscope::profile {

// The value with this share of the others below it. Of two values the median is the larger, so that a
// rank or a link with one peer is measured against that peer.
inline double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return *place;
}

inline double upper_median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

}  // namespace npuscope::profile
