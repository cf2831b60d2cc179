#include "dump/analysis/watch_verdict.h"

#include <fmt/core.h>

#include <array>

namespace npuscope::dump {

namespace {

struct ObstacleTraits {
  std::string_view text;
  int vendor_code;
};

constexpr std::array<ObstacleTraits, kObstacleCount> kObstacles = {{
    {"", 0},
    {"it holds NaN", 1},
    {"it holds an infinity", 2},
    {"it holds NaN and an infinity", 3},
    {"its previous step was not dumped", 4},
    {"its previous step has another shape or is not finite", 4},
    {"its elements were not dumped, and its statistics do not decide", 32},
    {"this kind of dump has no overflow records", 32},
}};

Estimate percentage(Estimate part, double whole) { return {100 * part.low / whole, 100 * part.high / whole}; }

Estimate estimate(Quantity quantity, const WatchRule& rule, const Measurement& tensor,
                  const RuleMeasurement& own) {
  switch (quantity) {
    case Quantity::nan_count:
      return tensor.nans;
    case Quantity::inf_count:
      return tensor.infinities;
    case Quantity::non_finite_count:
      return tensor.non_finite;
    case Quantity::max:
      return tensor.max;
    case Quantity::min:
      return tensor.min;
    case Quantity::max_min:
      return {tensor.max.low - tensor.min.high, tensor.max.high - tensor.min.low};
    case Quantity::mean:
      return tensor.mean.exact() ? tensor.mean : Estimate{tensor.min.low, tensor.max.high};
    case Quantity::abs_mean:
      return tensor.abs_mean;
    case Quantity::sd:
      return tensor.deviation;
    case Quantity::zero_percentage:
      return percentage(tensor.zeros, tensor.count);
    case Quantity::range_percentage:
      return percentage(own.count_in_range, tensor.count);
    case Quantity::abs_mean_update_ratio:
      return Estimate::exactly(own.change->update_ratio(rule.epsilon));
    case Quantity::changed_count:
      const std::int64_t kept = own.change->close + (rule.equal_nan ? own.change->both_nan : 0);
      return Estimate::exactly(tensor.count - static_cast<double>(kept));
  }
  return {};
}

Obstacle obstacle_to(const WatchRule& rule, const Measurement& tensor, const RuleMeasurement& own) {
  const bool accepts_non_finite = rule.equal_nan || rule.uses(Quantity::nan_count) ||
                                  rule.uses(Quantity::inf_count) || rule.uses(Quantity::non_finite_count);
  if (!accepts_non_finite && tensor.non_finite.low > 0) {
    if (tensor.infinities.low == 0) return Obstacle::has_nan;
    return tensor.nans.low > 0 ? Obstacle::has_nan_and_infinity : Obstacle::has_infinity;
  }
  if (rule.needs_previous() && !own.change) return own.change_obstacle;
  if (rule.uses(Quantity::abs_mean_update_ratio) && static_cast<double>(own.change->finite) != tensor.count) {
    return Obstacle::previous_not_comparable;
  }
  return Obstacle::none;
}

}  // namespace

std::string_view obstacle_text(Obstacle obstacle) {
  return kObstacles[static_cast<std::size_t>(obstacle)].text;
}
int vendor_error_code(Obstacle obstacle) {
  return kObstacles[static_cast<std::size_t>(obstacle)].vendor_code;
}

Verdict judge(const WatchRule& rule, const Measurement& tensor, const RuleMeasurement& own) {
  Verdict verdict{.obstacle = obstacle_to(rule, tensor, own)};
  if (verdict.obstacle != Obstacle::none) return verdict;
  bool is_undecided = false;
  for (const Threshold& threshold : rule.thresholds) {
    const Estimate bounds = estimate(threshold.quantity, rule, tensor, own);
    const bool holds = threshold.holds_for(bounds.low);
    if (holds != threshold.holds_for(bounds.high)) {
      is_undecided = true;
    } else if (holds) {
      const bool is_floor = threshold.comparison == Comparison::gt || threshold.comparison == Comparison::ge;
      const double value = is_floor ? bounds.low : bounds.high;
      const bool is_exact = bounds.exact().has_value();
      const std::string_view qualifier = is_exact ? "" : is_floor ? "at least " : "at most ";
      const std::string reason = threshold.text(fmt::format("{}{:g}", qualifier, value));
      if (verdict.is_hit) {
        verdict.reason += "; " + reason;
      } else {
        verdict = {
            .is_hit = true, .threshold = threshold, .value = value, .is_exact = is_exact, .reason = reason};
      }
    }
  }
  if (is_undecided && !verdict.is_hit) verdict.obstacle = Obstacle::no_elements;
  return verdict;
}

}  // namespace npuscope::dump
