#include "dump/analysis/compare/error_model.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "dump/analysis/statistics.h"

namespace npuscope::dump {

namespace {

constexpr double kElementGrowth = 2.5;
constexpr double kStatisticsGrowth = 4;
constexpr double kUnseenGrowth = 6;
constexpr double kAccumulation = 1e-5;
constexpr double kShiftRoundoffs = 3;
constexpr double kShiftGrowth = 1.25;
constexpr double kShiftNoise = 2;
constexpr double kMostIndependent = 64;
constexpr double kFading = 0.8;
constexpr double kFlipGrowth = 1;
constexpr double kDrift = 5e-3;
constexpr double kIllConditioned = 8;

double shift_size(const Difference& difference) {
  return std::max(std::abs(difference.gain), std::abs(difference.offset));
}

// The share of a random error that shows in the norm or the mean. Few large elements average out little,
// and neither do the many that one wrong row spoils together.
double visible_share(const Difference& difference) {
  const double independent = difference.peak > 0 ? std::pow(difference.norm / difference.peak, 2) : 1;
  return 1 / std::sqrt(std::clamp(independent, 1.0, kMostIndependent));
}

double growth(const Difference& difference) {
  return difference.basis == Basis::elements ? kElementGrowth + 2 * visible_share(difference)
                                             : kStatisticsGrowth;
}

// What a float32 sum of many terms loses, whether in a kernel or in a collector's own statistics.
double accumulation(const Item& item) {
  constexpr double kLossPerTerm = 0x1p-24 / 256;
  return kAccumulation + kLossPerTerm * static_cast<double>(item.elements);
}

bool is_integral(const Item& item, const Row& row) {
  return item.kind == ItemKind::tensor && row.golden_item != kNone && row.difference.roundoff == 0;
}

}  // namespace

double Allowance::shift_of(const Difference& difference) const {
  return std::max(std::abs(difference.gain - gain), std::abs(difference.offset - gain * difference.bias));
}

double Allowance::score(const Difference& difference) const {
  if (difference.error == 0) return 0;
  const double moved = std::min(shift_of(difference), shift_size(difference) * 2);
  return std::max(difference.error / error, moved == 0 ? 0 : moved / shift);
}

ErrorModel::ErrorModel(const Comparison& comparison, std::span<const Family> families)
    : comparison_(comparison),
      families_(families),
      is_container_(families.size()),
      backward_of_(families.size(), kNone) {
  for (std::uint32_t position = 0; position < families.size(); ++position) {
    const Entry& entry = comparison.target.entries[position];
    if (entry.phase == Phase::backward && entry.forward != kNone) backward_of_[entry.forward] = position;
    if (entry.kind == EntryKind::module && entry.parent != kNone) is_container_[entry.parent] = true;
  }
}

std::uint64_t ErrorModel::identity(const Row& row) const {
  return Hash()(std::array{fingerprint(comparison_.item_of(row)), fingerprint(*comparison_.partner_of(row))});
}

ErrorModel::Level ErrorModel::known(const Row& row) const {
  const auto found = produced_.find(identity(row));
  return found != produced_.end() ? found->second : Level();
}

Allowance ErrorModel::allow_input(const Row& row) const {
  const Item& item = comparison_.item_of(row);
  const Difference& difference = row.difference;
  if (difference.roundoff == 0) {
    const double any = has_decided_ && item.kind != ItemKind::text ? 2 : known(row).error;
    return {any, any};
  }
  // Code that was not recorded made it, from values with any error seen so far. From the second step on,
  // optimisers have also turned the rounding errors of gradients into differences of weights.
  const double drift = comparison_.target.step > 0U && comparison_.golden.step > 0U ? kDrift : 0;
  double noise = (item.role == Role::parameter ? 0 : overall_.error) + difference.roundoff;
  double shift = item.role == Role::parameter ? 0 : overall_.shift;
  if (difference.norm > 0 && largest_gradient_ > 0 &&
      !contains(comparison_.target.strings[item.shape], ",")) {
    // A bias's gradient may be nothing but the rounding error of larger ones.
    noise *= std::max(1.0, largest_gradient_ / difference.norm);
  }
  const double floor = accumulation(item) + drift;
  const Level produced = known(row);
  return {std::max(kUnseenGrowth * noise + floor, 2 * produced.error),
          std::max(kShiftGrowth * shift + kShiftRoundoffs * difference.roundoff +
                       kShiftNoise * noise * visible_share(difference) + floor,
                   2 * produced.shift)};
}

ErrorModel::Level ErrorModel::explained(const Row& row, bool is_saved) const {
  const Difference& difference = row.difference;
  Level level = {std::isfinite(difference.error) ? difference.error : 0, shift_size(difference)};
  if (!is_saved || row.reason == Reason::harmless) {
    const Allowance allowance = allow_input(row);
    level = {std::min(level.error, allowance.error), std::min(level.shift, allowance.shift)};
  }
  // Statistics show only a part of an error, by chance.
  if (difference.basis != Basis::elements && difference.error > 0) {
    level.error = std::max(level.error, known(row).error);
  }
  return level;
}

// Its outputs also depend on values that are not among its operands.
bool ErrorModel::is_opaque(const Entry& entry, Family family) const {
  const std::size_t call =
      entry.forward != kNone ? entry.forward : &entry - comparison_.target.entries.data();
  const bool has_inputs =
      entry.item_count > 0 && comparison_.target.items[entry.first_item].role != Role::output;
  return is_container_[call] || family == Family::collective || !has_inputs ||
         (entry.phase == Phase::backward && entry.forward == kNone);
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
  int arriving = 0;
  Level first;
  bool sees_elements = true;
  const auto take = [&](const Row& row, bool is_saved) {
    const Item& item = comparison_.item_of(row);
    if (row.golden_item == kNone || (item.role == Role::output && !is_saved)) return;
    carried.follows_decision |=
        has_decided_ && (is_integral(item, row) || row.difference.mismatch == Mismatch::shape);
    if (row.difference.roundoff == 0 && row.difference.error == 0) return;
    const Level level = explained(row, is_saved);
    sees_elements &= row.difference.basis >= Basis::elements;
    carried.error = std::max(carried.error, level.error);
    carried.roundoff = std::max<double>(carried.roundoff, row.difference.roundoff);
    if (entry.phase == Phase::backward && !is_saved && arriving++ == 0) {
      // A gradient is linear in the one that arrives.
      carried.gain = std::clamp<double>(row.difference.gain, -level.shift, level.shift);
      first = level;
    } else {
      carried.shift = std::hypot(carried.shift, level.shift);
    }
  };
  for (const Row& row : carried.operands.direct) take(row, false);
  for (const Row& row : carried.operands.saved) take(row, true);
  carried.shift = std::hypot(carried.shift, arriving > 1 ? first.shift : first.shift / 2);

  // A mask hides the error of the scores that it was added to.
  if (!sees_elements || carried.family == Family::exponential)
    carried.error = std::max(carried.error, recent_.error);
  if (is_opaque(entry, carried.family)) {
    carried.error = std::max(carried.error, overall_.error);
    carried.shift = std::max({carried.shift, std::abs(carried.gain), overall_.shift});
    carried.gain = 0;
  }
  return carried;
}

Allowance ErrorModel::allow_output(const Carried& carried, const Row& row,
                                   std::optional<double> tolerance) const {
  const Difference& difference = row.difference;
  const Entry& entry = comparison_.target.entries[row.entry];
  const double magnified = magnification(comparison_, carried.family, carried.operands, row);
  const double roundoff = tolerance ? 0 : std::max<double>(carried.roundoff, difference.roundoff);
  const double floor = tolerance ? *tolerance : magnified * accumulation(comparison_.item_of(row));
  double noise = magnified * (carried.error + roundoff);
  // A share of the elements as large as the error lands on the other side of a threshold.
  if (carried.follows_decision || (carried.family == Family::kink && entry.phase != Phase::forward)) {
    noise += kFlipGrowth * std::sqrt(carried.error + roundoff);
  }
  const Level produced = known(row);
  const double slope = carried.family == Family::power ? 3 : kShiftGrowth * std::sqrt(magnified);
  const double shift = slope * carried.shift + kShiftRoundoffs * roundoff +
                       kShiftNoise * noise * visible_share(difference) + noise * noise + floor;
  if (produced.error >= difference.error && produced.shift >= shift_size(difference) && produced.error > 0) {
    return {std::max(growth(difference) * noise + floor, 2 * produced.error),
            std::max(shift, 2 * produced.shift)};
  }
  return {growth(difference) * noise + floor, shift, carried.gain};
}

void ErrorModel::record(std::uint32_t position, const Carried& carried) {
  const Entry& entry = comparison_.target.entries[position];
  recent_ = {recent_.error * kFading, recent_.shift * kFading};
  for (const Row& row : comparison_.rows_of(entry)) {
    const Item& item = comparison_.item_of(row);
    const Difference& difference = row.difference;
    if (row.golden_item == kNone || (item.role != Role::output && row.reason != Reason::cause)) continue;
    if (item.role == Role::output && is_integral(item, row) && carried.roundoff > 0 && carried.error > 0)
      has_decided_ = true;
    if (!std::isfinite(difference.error) || row.reason == Reason::uninitialised) continue;

    Level level = {difference.error, shift_size(difference)};
    const double magnified =
        item.role == Role::output ? magnification(comparison_, carried.family, carried.operands, row) : 1;
    if (magnified > kIllConditioned && difference.basis != Basis::elements) {
      level.error =
          std::max(level.error, std::min(1.0, magnified * (carried.error + difference.roundoff) / 2));
    }
    Level& produced = produced_[identity(row)];
    produced = {std::max(produced.error, level.error), std::max(produced.shift, level.shift)};
    if (difference.roundoff == 0) continue;

    if (entry.phase != Phase::forward) largest_gradient_ = std::max(largest_gradient_, difference.norm);
    if (magnified > kIllConditioned) level = {difference.error / magnified, level.shift / magnified};
    level.error = std::max<double>(
        level.error, difference.basis == Basis::elements ? 0 : std::min(difference.roundoff, 0x1p-8F));
    for (Level* const running : {&recent_, &overall_}) {
      *running = {std::max(running->error, level.error), std::max(running->shift, level.shift)};
    }
  }
}

}  // namespace npuscope::dump
