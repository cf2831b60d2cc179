#include "tensor/statistics.h"

#include <zlib.h>

#include <algorithm>
#include <cmath>

#include "tensor/pieces.h"
#include "tensor/scan.h"

namespace npuscope {

namespace {
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
}  // namespace

double TensorStatistics::mean() const { return finite() == 0 ? kNan : sum / static_cast<double>(finite()); }

double TensorStatistics::abs_mean() const {
  return finite() == 0 ? kNan : abs_sum / static_cast<double>(finite());
}

double TensorStatistics::norm() const { return std::sqrt(square_sum); }

TensorStatistics::Summary TensorStatistics::with_non_finite() const {
  if (nans > 0 || count == 0) return {kNan, kNan, kNan, kNan};
  if (infinities() == 0) return {max, min, mean(), norm()};
  const bool rises = positive_infinities > 0;
  const bool falls = negative_infinities > 0;
  return {.max = rises ? kInfinity : max,
          .min = falls ? -kInfinity : min,
          .mean = rises && falls ? kNan : (rises ? kInfinity : -kInfinity),
          .norm = kInfinity};
}

void TensorStatistics::merge(const TensorStatistics& other) {
  count += other.count;
  nans += other.nans;
  positive_infinities += other.positive_infinities;
  negative_infinities += other.negative_infinities;
  zeros += other.zeros;
  negatives += other.negatives;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  sum += other.sum;
  abs_sum += other.abs_sum;
  square_sum += other.square_sum;
}

TensorStatistics tensor_statistics(const Tensor& tensor) { return scan_tensor(tensor, {}).statistics; }

std::uint32_t tensor_crc32(const Tensor& tensor) {
  uLong crc = 0;
  for_row_major_parts(tensor, [&](std::string_view part) {
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
  });
  return crc;
}

}  // namespace npuscope
