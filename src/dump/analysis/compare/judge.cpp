#include "dump/analysis/compare/judge.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "dump/analysis/compare/error_model.h"

namespace npuscope::dump {

namespace {

// After the first suspect, rows this far above the error before it are marked as spoilt by it.
constexpr double kInheritedFactor = 4;
constexpr double kInheritedFloor = 1e-5;
// Two kinds of device never agree to the bit on this many matrix products.
constexpr int kProductsOfOneDevice = 3;

class Judge {
 public:
  Judge(Comparison& comparison, const Tolerances& tolerances)
      : comparison_(comparison),
        target_(comparison.target),
        tolerances_(tolerances),
        families_(families_of(target_)),
        model_(comparison, families_) {}

  Judgement run() {
    judgement_.scores.resize(target_.entries.size());
    judgement_.exchanges = exchanges_of(target_, families_);
    auto exchange = judgement_.exchanges.begin();
    for (std::uint32_t position = 0; position < target_.entries.size(); ++position) {
      if (comparison_.partners[position] == kNone) continue;
      const ErrorModel::Carried carried = model_.carried_into(position);
      judge_entry(position, carried);
      model_.record(position, carried);
      for (; exchange != judgement_.exchanges.end() && exchange->position <= position; ++exchange) {
        exchange->expected =
            static_cast<float>(carried.error + carried.roundoff + unit_roundoff(DType::float32));
        exchange->error = exchange->expected;
        for (const Row& row : carried.operands.direct) {
          const Item& item = comparison_.item_of(row);
          if (item.role == Role::input && item.kind == ItemKind::tensor)
            exchange->error = std::max(exchange->error, row.difference.error);
        }
      }
    }
    return std::move(judgement_);
  }

 private:
  void judge_entry(std::uint32_t position, const ErrorModel::Carried& carried) {
    const Entry& entry = target_.entries[position];
    const std::span<Row> rows = std::span(comparison_.rows).subspan(entry.first_item, entry.item_count);
    const auto is_output = [&](const Row& row) { return comparison_.item_of(row).role == Role::output; };
    for (Row& row : rows) {
      if (row.golden_item != kNone && !is_output(row)) judge_input(row);
    }
    const std::optional<Reason> excuse = excuse_of(carried);
    EntryScore& score = judgement_.scores[position];
    for (Row& row : rows) {
      if (row.golden_item != kNone && is_output(row)) judge_output(row, carried, excuse, score);
    }
    judge_checksums(position, rows, score);
    if (score.is_suspect) {
      for (Row& row : rows) {
        if (row.reason == Reason::harmless) row.reason = Reason::cause;
      }
      if (!clean_level_) clean_level_ = model_.level();
    }
  }

  // For a row that is not at fault.
  Reason plain_reason(const Row& row) const {
    const Difference& difference = row.difference;
    const Item& item = comparison_.item_of(row);
    const Item& other = *comparison_.partner_of(row);
    if (row.tensor_pair != kNone && !comparison_.tensor_pairs[row.tensor_pair].failure.empty()) {
      return Reason::unreadable;
    }
    if (difference.basis == Basis::nothing) return Reason::nothing_recorded;
    if (clean_level_ &&
        difference.error > kInheritedFactor * (*clean_level_ + difference.roundoff) + kInheritedFloor) {
      return Reason::inherited;
    }
    if (target_.strings[item.shape] != comparison_.golden.strings[other.shape]) return Reason::shape_differs;
    if (item.requires_grad && other.requires_grad && item.requires_grad != other.requires_grad) {
      return Reason::gradient_flag_differs;
    }
    return difference.bits_equal == false ? Reason::bits_differ : Reason::agrees;
  }

  void judge_input(Row& row) const {
    const Allowance allowance = model_.allow_input(row);
    row.allowed = static_cast<float>(allowance.error);
    const bool came_broken = row.difference.mismatch != Mismatch::none && has_mismatch_;
    row.reason = allowance.score(row.difference) > 1 && !came_broken ? Reason::harmless : plain_reason(row);
  }

  // Why nothing can be expected of an entry's outputs.
  std::optional<Reason> excuse_of(const ErrorModel::Carried& carried) const {
    if (carried.family == Family::uninitialised) return Reason::uninitialised;
    for (const std::span<const Row> rows : {carried.operands.direct, carried.operands.saved}) {
      for (const Row& row : rows) {
        const Item& item = comparison_.item_of(row);
        if (item.role == Role::output && rows.data() == carried.operands.direct.data()) continue;
        if (carried.family == Family::writer && row.reason == Reason::harmless && &row == rows.data()) {
          return Reason::uninitialised;
        }
        if (row.difference.mismatch == Mismatch::shape && carried.follows_decision) return Reason::may_flip;
        if (row.difference.mismatch != Mismatch::none && has_mismatch_) return Reason::inherited;
      }
    }
    return std::nullopt;
  }

  // An index or a truth value turns on the last bit, and a plain integer may be an address or a seed.
  bool may_flip(const Row& row, const ErrorModel::Carried& carried) const {
    // A bias starts at zero, and its gradient may be nothing but rounding error.
    if (carried.family == Family::adaptive_optimiser && row.difference.mismatch == Mismatch::none) {
      return target_.shape_of(comparison_.item_of(row)).size() <= 1;
    }
    if (row.difference.roundoff > 0 && row.difference.mismatch != Mismatch::kind) {
      return carried.follows_decision && row.difference.mismatch == Mismatch::shape;
    }
    return comparison_.item_of(row).kind != ItemKind::tensor || row.difference.mismatch == Mismatch::kind ||
           carried.error > 0 || carried.follows_decision;
  }

  void judge_output(Row& row, const ErrorModel::Carried& carried, std::optional<Reason> excuse,
                    EntryScore& worst) {
    const Difference& difference = row.difference;
    row.reason = plain_reason(row);
    if (excuse == Reason::uninitialised) row.reason = *excuse;
    if (difference.basis == Basis::nothing || row.reason == Reason::uninitialised) return;
    if (difference.error > 0 && (excuse || may_flip(row, carried))) {
      if (row.reason != Reason::unreadable && row.reason != Reason::inherited) {
        row.reason = excuse.value_or(Reason::may_flip);
      }
      return;
    }
    const Allowance allowance = model_.allow_output(carried, row, tolerances_.for_output(comparison_, row));
    row.allowed = static_cast<float>(allowance.error);
    row.passing_tolerance = 0;
    if (difference.error > 0) {
      for (const auto [value, limit] : model_.allow_output(carried, row, 0.0).tests(difference)) {
        row.passing_tolerance = std::max(row.passing_tolerance, static_cast<float>(value - limit));
      }
    }
    const auto tests = allowance.tests(difference);
    const auto* const test = std::ranges::max_element(tests, {}, &Allowance::Test::score);
    const double score = test->score();
    if (worst.row == kNone || score > worst.score()) {
      worst = {static_cast<std::uint32_t>(&row - comparison_.rows.data()), static_cast<float>(test->value),
               static_cast<float>(test->limit), test != tests.data(), score > 1};
    }
    if (score > 1) {
      if (row.reason != Reason::unreadable) row.reason = Reason::unexplained;
      has_mismatch_ |= difference.mismatch != Mismatch::none;
    }
  }

  // Two devices differ in their last bits harmlessly. So the first differing checksum is a suspect only
  // if nothing else was recorded, or if the runs have shown that they can agree to the bit.
  void judge_checksums(std::uint32_t position, std::span<Row> rows, EntryScore& score) {
    if (judgement_.first_bit_difference) return;
    const Entry& entry = target_.entries[position];
    const std::uint64_t kernel =
        Hash()(std::array{static_cast<int>(entry.op), static_cast<int>(entry.phase)});
    for (Row& row : rows) {
      const Difference& difference = row.difference;
      if (comparison_.item_of(row).role != Role::output || row.reason == Reason::uninitialised) continue;
      if (difference.bits_equal == true && difference.roundoff > 0) {
        exact_kernels_.insert(kernel);
        exact_products_ += families_[position] == Family::contraction ? 1 : 0;
      }
      if (difference.bits_equal != false) continue;
      judgement_.first_bit_difference = position;
      const std::optional<double> tolerance = tolerances_.for_output(comparison_, row);
      const bool is_reproducible = exact_kernels_.contains(kernel) || exact_products_ >= kProductsOfOneDevice;
      if (tolerance ? *tolerance > 0 : !is_reproducible && difference.basis != Basis::checksum) return;
      for (Row& input : rows) {
        if (input.difference.bits_equal == false && comparison_.item_of(input).role != Role::output) {
          input.reason = Reason::cause;
        }
      }
      row.reason = Reason::unexplained;
      if (!score.is_suspect) {
        score = {static_cast<std::uint32_t>(&row - comparison_.rows.data()), difference.error, row.allowed,
                 false, true};
      }
      return;
    }
  }

  Comparison& comparison_;
  const Dump& target_;
  const Tolerances& tolerances_;
  std::vector<Family> families_;
  ErrorModel model_;
  Judgement judgement_;
  // The largest error before the first suspect.
  std::optional<double> clean_level_;
  // A suspect has made a NaN, an infinity or another shape.
  bool has_mismatch_ = false;
  std::unordered_set<std::uint64_t> exact_kernels_;
  int exact_products_ = 0;
};

}  // namespace

Judgement judge(Comparison& comparison, const Tolerances& tolerances) {
  return Judge(comparison, tolerances).run();
}

}  // namespace npuscope::dump
