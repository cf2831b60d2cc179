#include "dump/analysis/compare/error_model.h"

#include <algorithm>
#include <cmath>

#include "dump/analysis/statistics.h"

namespace npuscope::dump {

namespace {

// The constants were chosen with bench/calibration.

// An output's error may be so many times the expected one, when the elements or only the statistics show it.
constexpr double kElementGrowth = 2.5;
constexpr double kStatisticsGrowth = 6;
// And so may that of an input from code that was not recorded.
constexpr double kUnseenGrowth = 7;

// A norm or a mean may shift by so many roundoffs, or by so much of the largest error so far,
constexpr double kShiftRoundoffs = 3;
constexpr double kShiftLevel = 0.3;
// plus so many times the operands' shift,
constexpr double kShiftGrowth = 1.25;
constexpr double kShiftGrowthOfPowers = 3;
// plus so many times the random error that does not average out; less if the extremes move with it.
constexpr double kShiftNoise = 4;
constexpr double kCommonShiftNoise = 1.5;
constexpr double kCommonShiftFlips = 0.2;

// One wrong row spoils its elements together, so no more than so many count as independent.
constexpr double kMostIndependent = 256;
// With a larger visible share than this, a tensor's shift says more of chance than of its neighbours'.
constexpr double kTellingShare = 0.12;
// The share of the recent errors that is left after one more entry.
constexpr double kFading = 0.95;
// Past this magnification an output is mostly rounding error, and says nothing of the rank's other values.
constexpr double kIllConditioned = 8;
// What accumulating in float32 loses.
constexpr double kAccumulation = 1e-5;

// Weights drift apart as they train, by up to so many times what their statistics show, and at most so far.
constexpr double kHiddenDrift = 30;
constexpr double kLargestDrift = 5e-3;

// A single element may cross a threshold once that is at least so likely.
constexpr double kLeastFlipChance = 1e-4;
// How much of the error of such crossings shows further on, over a tensor's visible share.
constexpr double kHiddenFlips = 4;

double shift_size(const Difference& difference) {
  return std::max(std::abs(difference.gain), std::abs(difference.offset));
}

double largest_share(const Difference& difference) {
  return difference.norm > 0 ? std::min(difference.peak / difference.norm, 1.0) : 1;
}

// The share of a random error that shows in the norm or the mean.
double visible_share(const Difference& difference) {
  return std::max(largest_share(difference), 1 / std::sqrt(kMostIndependent));
}

// Two sides of a threshold give unlike results, and the share of elements that cross is about the error.
double flip_error(double error, const Item& item, const Difference& difference) {
  const bool one_may_cross = error * static_cast<double>(item.elements) > kLeastFlipChance;
  return std::max(std::sqrt(error), one_may_cross ? largest_share(difference) / 2 : 0);
}

bool is_integral(const Item& item, const Row& row) {
  return item.kind == ItemKind::tensor && row.golden_item != kNone && row.difference.roundoff == 0;
}

}  // namespace

std::array<Allowance::Test, 3> Allowance::tests(const Difference& difference) const {
  const double moved =
      std::max(std::abs(difference.gain - gain), std::abs(difference.offset - gain * difference.bias));
  const double moved_as_one = std::max({0.0, difference.least_gain - gain, gain - difference.most_gain});
  // An output that agrees better than its inputs is no fault.
  const double most = 2 * shift_size(difference);
  return {{{difference.error, error},
           {std::min(moved, most), shift},
           {std::min(moved_as_one, most), common_shift}}};
}

double Allowance::score(const Difference& difference) const {
  return std::ranges::max(tests(difference), {}, &Test::score).score();
}

ErrorModel::ErrorModel(const Comparison& comparison, std::span<const Family> families)
    : comparison_(comparison),
      families_(families),
      is_container_(families.size()),
      backward_of_(families.size(), kNone),
      has_trained_(comparison.target.step > 0U && comparison.golden.step > 0U) {
  for (std::uint32_t position = 0; position < families.size(); ++position) {
    const Entry& entry = comparison.target.entries[position];
    if (entry.phase == Phase::backward && entry.forward != kNone) backward_of_[entry.forward] = position;
    if (entry.kind == EntryKind::module && entry.parent != kNone) is_container_[entry.parent] = true;
  }
}

std::uint64_t ErrorModel::identity(const Row& row) const {
  return Hash()(std::array{fingerprint(comparison_.item_of(row)), fingerprint(*comparison_.partner_of(row))});
}

std::optional<ErrorModel::Level> ErrorModel::known(const Row& row) const {
  const auto found = produced_.find(identity(row));
  return found != produced_.end() ? std::optional(found->second) : std::nullopt;
}

// Unless an earlier entry made it, code that was not recorded did, from values with any error seen so far.
Allowance ErrorModel::allow_input(const Row& row) const {
  const Item& item = comparison_.item_of(row);
  const Difference& difference = row.difference;
  const Level produced = known(row).value_or(Level());
  if (difference.roundoff == 0) {
    const double any = has_decided_ && item.kind != ItemKind::text ? 2 : produced.error;
    return {any, any};
  }
  const bool is_gradient = comparison_.target.entries[row.entry].phase != Phase::forward;
  // After the backward pass, optimisers take up the gradients of all layers.
  const bool is_late = !is_gradient && largest_gradient_ > 0;
  Level before = is_late ? overall_ : recent_;
  if (item.role == Role::parameter) before = {};
  double noise = before.error + difference.roundoff;
  double worst_noise = (item.role == Role::parameter ? 0 : overall_.error) + difference.roundoff;
  if (is_late && difference.norm > 0 && comparison_.target.shape_of(item).size() <= 1) {
    // A bias's gradient may be nothing but the rounding error of larger ones.
    noise = worst_noise *= std::max(1.0, largest_gradient_ / difference.norm);
  }
  const double flips = is_gradient && has_kinks_ ? flip_error(noise, item, difference) : 0;
  const double floor = kAccumulation + (has_trained_ ? kLargestDrift : 0);
  const auto shift = [&](double random_error) {
    return std::max(2 * produced.shift, kShiftGrowth * before.shift + kShiftRoundoffs * difference.roundoff +
                                            random_error * visible_share(difference) + floor);
  };
  return {.error = std::max(kUnseenGrowth * worst_noise + 2 * flips + floor, 2 * produced.error),
          .shift = shift(kShiftNoise * noise + flips / 2),
          .common_shift = shift(kCommonShiftNoise * noise + kCommonShiftFlips * flips)};
}

ErrorModel::Level ErrorModel::explained(const Row& row, bool is_saved) const {
  const Difference& difference = row.difference;
  Level level = {std::isfinite(difference.error) ? difference.error : 0, shift_size(difference)};
  if (difference.error == 0) return level;
  if (!is_saved || row.reason == Reason::harmless) {
    // One that is not explained counts with the error that it should have had.
    if (allow_input(row).score(difference) > 1)
      return {std::min(level.error, recent_.error), std::min(level.shift, recent_.shift)};
  }
  if (difference.basis == Basis::elements) return level;
  // Statistics show only a part of an error, by chance.
  if (const auto produced = known(row)) {
    level.error = std::max(level.error, produced->error);
  } else if (has_trained_) {
    level.error = std::max(level.error, std::min(kHiddenDrift * difference.error, kLargestDrift));
  }
  return level;
}

ErrorModel::Carried ErrorModel::carried_into(std::uint32_t position) const {
  const std::vector<Entry>& entries = comparison_.target.entries;
  const Entry& entry = entries[position];
  Carried carried{.operands = {.direct = comparison_.rows_of(entry)}, .family = families_[position]};
  if (entry.forward != kNone) {
    carried.operands.saved = comparison_.rows_of(entries[entry.forward]);
    if (entry.phase == Phase::parameter_gradient && backward_of_[entry.forward] != kNone) {
      carried.operands.direct = comparison_.rows_of(entries[backward_of_[entry.forward]]);
    }
  }
  int inputs = 0;
  const auto take = [&](const Row& row, bool is_saved) {
    const Item& item = comparison_.item_of(row);
    if (row.golden_item == kNone || (item.role == Role::output && !is_saved)) return;
    carried.follows_decision |=
        has_decided_ && (is_integral(item, row) || row.difference.mismatch == Mismatch::shape);
    const bool is_first = !is_saved && item.kind == ItemKind::tensor && inputs++ == 0;
    if (row.difference.roundoff == 0 && row.difference.error == 0) return;
    const Level level = explained(row, is_saved);
    carried.sees_elements &= row.difference.basis >= Basis::elements;
    carried.error = std::max(carried.error, level.error);
    carried.roundoff = std::max<double>(carried.roundoff, row.difference.roundoff);
    // A gradient is linear in the one that arrives.
    const bool passes_gain = is_first && entry.phase != Phase::forward;
    if (passes_gain) carried.gain = std::clamp<double>(row.difference.gain, -level.shift, level.shift);
    carried.shift = std::hypot(carried.shift, passes_gain ? level.shift / 2 : level.shift);
  };
  for (const Row& row : carried.operands.direct) take(row, false);
  for (const Row& row : carried.operands.saved) take(row, true);

  // The outputs of these also depend on values that are not among their operands.
  const bool is_container = is_container_[entry.forward != kNone ? entry.forward : position];
  if (is_container || carried.family == Family::collective || inputs == 0 ||
      (entry.phase != Phase::forward && entry.forward == kNone)) {
    carried.sees_elements = false;
    carried.shift = std::max({carried.shift, std::abs(carried.gain), recent_.shift});
  }
  // A mask hides the error of the scores that it was added to.
  if (carried.family == Family::exponential) carried.error = std::max(carried.error, recent_.error);
  if (!carried.sees_elements) carried.error = std::max(carried.error, recent_.error);
  const bool may_hide_kink =
      entry.kind == EntryKind::module && (is_container || carried.family == Family::other);
  carried.has_threshold =
      carried.follows_decision || carried.family == Family::adaptive_optimiser ||
      (entry.phase != Phase::forward && (carried.family == Family::kink || (may_hide_kink && has_kinks_)));
  return carried;
}

Allowance ErrorModel::allow_output(const Carried& carried, const Row& row,
                                   std::optional<double> tolerance) const {
  const Item& item = comparison_.item_of(row);
  const Difference& difference = row.difference;
  const double magnified = magnification(comparison_, carried.family, carried.operands, row);
  const double roundoff = tolerance ? 0 : std::max<double>(carried.roundoff, difference.roundoff);
  const double floor = tolerance ? *tolerance : magnified * kAccumulation;
  const double visible = visible_share(difference);
  const bool is_gradient = comparison_.target.entries[row.entry].phase != Phase::forward;

  const double noise = magnified * (carried.error + roundoff);
  // Statistics of a few elements show all of an error, of which those of many may have shown little.
  const double worst_noise =
      carried.sees_elements ? noise : std::max(noise, magnified * (overall_.error + roundoff));
  const double flips = carried.has_threshold ? flip_error(carried.error + roundoff, item, difference) : 0;
  // Gradients that jumped further up are too few to show in the statistics of a large tensor.
  const bool may_hide_flips = has_kinks_ && !carried.sees_elements && is_gradient;
  const double hidden =
      may_hide_flips ? magnified * std::sqrt(carried.error + roundoff) * std::min(1.0, kHiddenFlips * visible)
                     : 0;
  const double growth =
      difference.basis == Basis::elements ? kElementGrowth + 2 * visible : kStatisticsGrowth;
  const double slope =
      carried.family == Family::power ? kShiftGrowthOfPowers : kShiftGrowth * std::sqrt(magnified);

  // In mixed precision a float32 value has the errors of the narrower ones before it.
  const double rounding = std::max(kShiftRoundoffs * roundoff,
                                   carried.sees_elements || tolerance ? 0 : kShiftLevel * overall_.error);
  const double passed_on = slope * carried.shift + rounding + floor;
  const double local_noise = std::lerp(noise, worst_noise, visible);
  // The gradient of a bias or a gain is a sum over tokens, each of which may spoil all of it alike.
  const bool is_token_sum = is_gradient && comparison_.target.shape_of(item).size() == 1;
  Allowance allowance = {
      .error = growth * (worst_noise + std::max(flips, hidden)) + floor,
      .shift = passed_on + noise * noise + kShiftNoise * local_noise * (is_token_sum ? 1 : visible) +
               std::max(flips, hidden) * visible,
      .gain = carried.gain,
      .common_shift = passed_on + noise * noise / 2 +
                      kCommonShiftNoise * local_noise * (is_token_sum ? std::sqrt(visible) : visible) +
                      kCommonShiftFlips * std::max(flips, hidden) * visible};
  // A module hands on what a call inside it made, and that has been judged.
  if (const auto produced = known(row);
      produced && produced->error >= difference.error && produced->shift >= shift_size(difference)) {
    allowance = {std::max(allowance.error, 2 * produced->error),
                 std::max(allowance.shift, 2 * produced->shift)};
  }
  return allowance;
}

// No recorded call made it, and its least element is exactly 0.
bool ErrorModel::is_rectified(const Entry& entry, const Row& row) const {
  const Item& item = comparison_.item_of(row);
  return row.difference.error > 0 && to_real(item.statistics.min) == 0.0 &&
         (item.role == Role::input || entry.kind == EntryKind::module) && !known(row);
}

void ErrorModel::record(std::uint32_t position, const Carried& carried) {
  const Entry& entry = comparison_.target.entries[position];
  recent_ = {recent_.error * kFading, recent_.shift * kFading};
  for (const Row& row : comparison_.rows_of(entry)) {
    const Item& item = comparison_.item_of(row);
    const Difference& difference = row.difference;
    const bool is_output = item.role == Role::output;
    has_kinks_ = has_kinks_ ||
                 (entry.phase == Phase::forward && item.requires_grad != false && difference.roundoff > 0 &&
                  (carried.family == Family::kink || is_rectified(entry, row)));
    if (row.golden_item == kNone || (!is_output && row.reason != Reason::cause)) continue;
    has_decided_ |= is_output && is_integral(item, row) && carried.roundoff > 0 && carried.error > 0;
    if (!std::isfinite(difference.error) || row.reason == Reason::uninitialised) continue;

    const double magnified =
        is_output ? magnification(comparison_, carried.family, carried.operands, row) : 1;
    const double discount = magnified > kIllConditioned ? magnified : 1;
    const bool is_estimate = difference.basis != Basis::elements;
    const double expected = is_estimate && discount > 1
                                ? std::min({1.0, magnified * (carried.error + difference.roundoff) / 2,
                                            kIllConditioned * difference.error})
                                : 0;
    produced_[identity(row)].raise({std::max<double>(difference.error, expected), shift_size(difference)});
    if (difference.roundoff == 0) continue;

    if (entry.phase != Phase::forward) largest_gradient_ = std::max(largest_gradient_, difference.norm);
    // Statistics are rounded too, which hides errors below that.
    const double hidden =
        is_estimate ? std::min<double>(difference.roundoff, unit_roundoff(DType::bfloat16)) : 0;
    const Level level = {
        std::max(difference.error / discount, hidden),
        shift_size(difference) / discount * std::min(1.0, kTellingShare / visible_share(difference))};
    recent_.raise(level);
    overall_.raise(level);
  }
}

}  // namespace npuscope::dump
