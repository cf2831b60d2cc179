#include "tensor/scan.h"

#include <cmath>

#include "tensor/pieces.h"

namespace npuscope {

namespace {

// Chan's rule for joining two sums of squared deviations, each from its own mean.
void merge_moments(TensorScan& scan, const TensorStatistics& other, double other_deviations) {
  const auto ours = static_cast<double>(scan.statistics.finite());
  const auto theirs = static_cast<double>(other.finite());
  if (scan.squared_deviations && theirs > 0) {
    const double gap = ours > 0 ? other.mean() - scan.statistics.mean() : 0;
    *scan.squared_deviations += other_deviations + gap * gap * (ours * theirs / (ours + theirs));
  }
  scan.statistics.merge(other);
}

template <class Number>
void add_moments(TensorScan& scan, const Block<Number>& block) {
  const BlockKernels<Number>& kernels = best_kernels().of<Number>();
  const TensorStatistics statistics = kernels.statistics(block);
  merge_moments(scan, statistics,
                scan.squared_deviations ? kernels.squared_deviations(block, statistics.mean()) : 0);
}

void merge_change(TensorChange& change, const TensorChange& other) {
  change.finite += other.finite;
  change.abs_change_sum += other.abs_change_sum;
  change.previous_abs_sum += other.previous_abs_sum;
  change.close += other.close;
  change.both_nan += other.both_nan;
}

template <class Number>
TensorScan scan_piece(const Piece& piece, const ScanRequest& request) {
  const BlockKernels<Number>& kernels = best_kernels().of<Number>();
  TensorScan scan;
  if (request.wants_deviation) scan.squared_deviations = 0;
  scan.counts_in_range.resize(request.ranges.size());
  scan.changes.resize(request.previous ? request.closeness.size() : 0);
  BlockReader<Number> current(piece.front());
  BlockReader<Number> previous(piece.back());
  while (current.advance()) {
    const Block<Number>& block = current.block();
    add_moments(scan, block);
    for (std::size_t index = 0; index < request.ranges.size(); ++index) {
      scan.counts_in_range[index] += kernels.count_in_range(block, request.ranges[index]);
    }
    if (!scan.changes.empty()) previous.advance();
    for (std::size_t index = 0; index < scan.changes.size(); ++index) {
      merge_change(scan.changes[index], kernels.change(block, previous.block(), request.closeness[index]));
    }
  }
  return scan;
}

struct Histogram {
  std::vector<std::int64_t> counts;

  void merge(const Histogram& other) {
    std::ranges::transform(counts, other.counts, counts.begin(), std::plus());
  }
};

}  // namespace

double TensorChange::update_ratio(double epsilon) const {
  const auto count = static_cast<double>(finite);
  return abs_change_sum == 0 ? 0 : abs_change_sum / count / (previous_abs_sum / count + epsilon);
}

std::optional<double> TensorScan::standard_deviation() const {
  if (!squared_deviations) return std::nullopt;
  const std::int64_t count = statistics.finite();
  return count < 2 ? 0 : std::sqrt(*squared_deviations / static_cast<double>(count - 1));
}

void TensorScan::merge(const TensorScan& other) {
  merge_moments(*this, other.statistics, other.squared_deviations.value_or(0));
  std::ranges::transform(counts_in_range, other.counts_in_range, counts_in_range.begin(), std::plus());
  for (std::size_t index = 0; index < changes.size(); ++index)
    merge_change(changes[index], other.changes[index]);
}

TensorScan scan_tensor(const Tensor& tensor, const ScanRequest& request) {
  Piece whole{tensor};
  if (request.previous) {
    require_like_shapes(tensor, *request.previous);
    whole.push_back(*request.previous);
  }
  const bool is_narrow = fits_float32(whole.front().dtype()) && fits_float32(whole.back().dtype());
  return measure_pieces(std::move(whole), [&](const Piece& piece) {
    return is_narrow ? scan_piece<float>(piece, request) : scan_piece<double>(piece, request);
  });
}

TensorScan scan_difference(const Tensor& current, const Tensor& previous, double negligible) {
  require_like_shapes(current, previous);
  return measure_pieces({current, previous}, [&](const Piece& piece) {
    BlockReader<double> minuend(piece.front());
    BlockReader<double> subtrahend(piece.back());
    TensorScan scan{.squared_deviations = 0};
    while (minuend.advance() && subtrahend.advance()) {
      Block<double>& block = minuend.block();
      for (std::size_t index = 0; index < block.size; ++index) {
        const double difference = block.values[index] - subtrahend.block().values[index];
        block.values[index] = std::abs(difference) <= negligible ? 0 : difference;
      }
      add_moments(scan, block);
    }
    return scan;
  });
}

std::vector<std::int64_t> tensor_histogram(const Tensor& tensor, ValueRange range, std::size_t bins) {
  // Halves, because the width of a range of doubles may overflow.
  const double half_width = range.high / 2 - range.low / 2;
  const auto measure = [&](const Piece& piece) {
    Histogram histogram{std::vector<std::int64_t>(bins)};
    BlockReader<double> reader(piece.front());
    while (reader.advance()) {
      for (const double x : std::span(reader.block().values.data(), reader.block().size)) {
        if (std::isnan(x) || x < range.low || x > range.high) continue;
        const double share = half_width > 0 ? (x / 2 - range.low / 2) / half_width : 0;
        ++histogram.counts[std::min<std::size_t>(static_cast<std::int64_t>(share * static_cast<double>(bins)),
                                                 bins - 1)];
      }
    }
    return histogram;
  };
  return measure_pieces({tensor}, measure).counts;
}

}  // namespace npuscope
