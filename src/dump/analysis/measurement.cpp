#include "dump/analysis/measurement.h"

#include <algorithm>
#include <cmath>

namespace npuscope::dump {

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
// statistic.csv keeps six digits.
constexpr double kPrintedRoundoff = 5e-6;

Estimate exact_count(std::int64_t count) { return Estimate::exactly(static_cast<double>(count)); }

Estimate recorded(const Number& number) {
  const auto real = to_real(number);
  return real ? Estimate::exactly(*real) : Estimate();
}

Estimate operator+(Estimate left, Estimate right) { return {left.low + right.low, left.high + right.high}; }

bool is_nan(Estimate value) { return std::isnan(value.low); }
bool is_finite(Estimate value) { return std::isfinite(value.low) && std::isfinite(value.high); }

// Without counts, the extremes and sums tell: a NaN or an infinity among the elements shows in them.
void infer_non_finite(Measurement& known, const Details& details) {
  const Estimate none = Estimate::exactly(0);
  const Estimate some{1, known.count};
  const Estimate any{0, known.count};
  const bool sums_are_finite = is_finite(known.mean) || is_finite(known.norm);
  const bool has_nan = is_nan(known.max) || is_nan(known.min) || is_nan(known.norm);
  const auto infinities_at = [&](Estimate extreme, double infinity) {
    if (extreme.exact() == infinity) return some;
    return (extreme.exact() && !is_nan(extreme)) || sums_are_finite ? none : any;
  };
  const auto counted = [](std::optional<std::uint64_t> count, Estimate inferred) {
    return count ? Estimate::exactly(static_cast<double>(*count)) : inferred;
  };
  const bool lacks_nan = known.max.exact() || known.min.exact() || known.norm.exact() || sums_are_finite;
  known.nans = counted(details.nans, has_nan ? some : lacks_nan ? none : any);
  known.positive_infinities = counted(details.positive_infinities, infinities_at(known.max, kInfinity));
  known.negative_infinities = counted(details.negative_infinities, infinities_at(known.min, -kInfinity));
  known.infinities = known.positive_infinities + known.negative_infinities;
  known.non_finite = known.nans + known.infinities;
  if (is_nan(known.mean) && !details.nans) known.non_finite.low = std::max(known.non_finite.low, 1.0);
}

Estimate infer_count_in_range(const Measurement& known, ValueRange range) {
  if (range.low <= known.min.low && known.max.high <= range.high) return Estimate::exactly(known.count);
  if (known.max.high < range.low || range.high < known.min.low) return Estimate::exactly(0);
  const bool holds_zero = range.low <= 0 && 0 <= range.high;
  const bool holds_only_zero =
      std::max(range.low, known.min.low) == 0 && std::min(range.high, known.max.high) == 0;
  if (holds_only_zero && known.zeros.exact()) return known.zeros;
  const auto holds = [&](Estimate extreme) { return range.low <= extreme.low && extreme.high <= range.high; };
  const double at_least = holds(known.min) || holds(known.max) ? 1 : 0;
  const double left_out = known.min.high < range.low || range.high < known.max.low ? 1 : 0;
  return {std::max(at_least, holds_zero ? known.zeros.low : 0), known.count - left_out};
}

Estimate infer_abs_mean(const Measurement& known) {
  if (known.mean.exact() && (known.min.low >= 0 || known.max.high <= 0)) {
    return Estimate::exactly(std::abs(known.mean.low));
  }
  const double largest = std::max(std::abs(known.max.high), std::abs(known.min.low));
  if (largest == 0 || known.count == 1)
    return std::isfinite(largest) ? Estimate::exactly(largest) : Estimate();
  Estimate bounds{std::isfinite(largest) ? largest / known.count : 0, largest};
  const auto raise_to = [&](double low) { bounds.low = std::max(bounds.low, low); };
  if (is_finite(known.mean)) raise_to(std::abs(known.mean.low));
  // A norm in the tensor's own type may have underflowed to 0.
  if (is_finite(known.norm) && known.norm.low > 0) {
    raise_to(known.norm.low * known.norm.low / (known.count * largest));
    bounds.high = std::min(bounds.high, known.norm.low / std::sqrt(known.count));
  }
  return {std::min(bounds.low, bounds.high), bounds.high};
}

// The mean's square is taken from the mean square, which magnifies the rounding of both.
Estimate infer_deviation(const Measurement& known, double roundoff) {
  if (known.count < 2 || (known.min.exact() && known.min.exact() == known.max.exact()))
    return Estimate::exactly(0);
  if (!is_finite(known.mean) || !is_finite(known.norm)) return {0, kInfinity};
  const double squares = known.norm.low * known.norm.low;
  const double deviations = squares - known.count * known.mean.low * known.mean.low;
  const double doubt = 4 * roundoff * squares;
  const auto deviation = [&](double sum) { return std::sqrt(std::max(sum, 0.0) / (known.count - 1)); };
  return {deviation(deviations - doubt), deviation(deviations + doubt)};
}

}  // namespace

Measurement measure(TensorScan scan) {
  const TensorStatistics& statistics = scan.statistics;
  Measurement known{.count = static_cast<double>(statistics.count),
                    .nans = exact_count(statistics.nans),
                    .positive_infinities = exact_count(statistics.positive_infinities),
                    .negative_infinities = exact_count(statistics.negative_infinities),
                    .infinities = exact_count(statistics.infinities()),
                    .non_finite = exact_count(statistics.count - statistics.finite()),
                    .zeros = exact_count(statistics.zeros),
                    .negatives = exact_count(statistics.negatives),
                    .positives = exact_count(statistics.positives()),
                    .changes = std::move(scan.changes)};
  for (const std::int64_t count : scan.counts_in_range) known.counts_in_range.push_back(exact_count(count));
  if (statistics.finite() == 0) return known;
  known.max = Estimate::exactly(statistics.max);
  known.min = Estimate::exactly(statistics.min);
  known.mean = Estimate::exactly(statistics.mean());
  known.abs_mean = Estimate::exactly(statistics.abs_mean());
  known.norm = Estimate::exactly(statistics.norm());
  if (const auto deviation = scan.standard_deviation()) known.deviation = Estimate::exactly(*deviation);
  return known;
}

Measurement measure(const Dump& dump, const Item& item, const std::vector<ValueRange>& ranges) {
  const Details details = item.details == kNone ? Details() : *dump.details_of(item);
  Measurement known{.count = static_cast<double>(item.elements),
                    .max = recorded(item.statistics.max),
                    .min = recorded(item.statistics.min),
                    .mean = recorded(item.statistics.mean),
                    .norm = recorded(item.statistics.norm),
                    .zeros = {0, static_cast<double>(item.elements)}};
  infer_non_finite(known, details);
  if (details.negatives) known.negatives = Estimate::exactly(static_cast<double>(*details.negatives));
  if (details.positives) known.positives = Estimate::exactly(static_cast<double>(*details.positives));
  known.zeros = details.zeros ? Estimate::exactly(static_cast<double>(*details.zeros))
                              : infer_count_in_range(known, {0, 0});
  for (const ValueRange range : ranges) known.counts_in_range.push_back(infer_count_in_range(known, range));
  if (known.non_finite.low > 0) return known;
  known.abs_mean = infer_abs_mean(known);
  known.deviation = infer_deviation(
      known, std::max(kPrintedRoundoff, unit_roundoff(parse_dtype(dump.strings[item.dtype]))));
  return known;
}

}  // namespace npuscope::dump
