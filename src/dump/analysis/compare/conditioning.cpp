#include "dump/analysis/compare/conditioning.h"

#include <algorithm>
#include <cmath>

namespace npuscope::dump {

namespace {

// Softmax and its kin flatten out, so they do not follow the magnitude of their input for ever.
constexpr double kSteepestExponential = 30;
// The largest attention score is about this many times the product of the query's and the key's rms.
constexpr double kLargestScore = 3;

// Calls on lists of tensors are looked at for each of their outputs.
constexpr std::size_t kMostOperands = 4096;

struct Operand {
  const Item* item = nullptr;
  double norm = 0;
  double rms = 0;
  double peak = 0;
  double bias = 0;
};

Operand operand_of(const Comparison& comparison, const Row& row) {
  const Item& item = comparison.item_of(row);
  const Difference& sizes = row.difference;
  return {&item, sizes.norm, sizes.norm / std::sqrt(std::max<double>(static_cast<double>(item.elements), 1)),
          sizes.peak, sizes.bias};
}

// The float tensors among the rows.
std::vector<Operand> tensors_of(const Comparison& comparison, std::span<const Row> rows, bool outputs) {
  std::vector<Operand> tensors;
  for (const Row& row : rows.first(std::min(rows.size(), kMostOperands))) {
    const Item& item = comparison.item_of(row);
    if (item.kind == ItemKind::tensor && row.difference.roundoff > 0 &&
        (item.role == Role::output) == outputs) {
      tensors.push_back(operand_of(comparison, row));
    }
  }
  return tensors;
}

double ratio(double above, double below) { return below > 0 ? above / below : 1; }

// Terms of random sign keep their norm when they are summed, and their rms when they are broadcast.
double cancellation(std::span<const Operand> terms, const Operand& sum) {
  double largest = 1;
  for (const Operand& term : terms) {
    largest = std::max(largest, term.item->elements > sum.item->elements ? ratio(term.norm, sum.norm)
                                                                         : ratio(term.rms, sum.rms));
  }
  return largest;
}

double contraction(const Dump& dump, std::span<const Operand> inputs, const Operand& output) {
  // A bias has fewer axes than the two factors, or comes before them.
  std::vector<const Operand*> factors;
  for (const Operand& input : inputs) {
    if (inputs.size() == 2 || dump.shape_of(*input.item).size() > 1) factors.push_back(&input);
  }
  if (factors.size() < 2) return 1;
  const Operand& left = *factors[factors.size() - 2];
  const Operand& right = *factors.back();
  const Shape shape = dump.shape_of(*left.item);
  const Shape right_shape = dump.shape_of(*right.item);
  if (shape.empty() || right_shape.empty()) return 1;
  const bool is_kernel = right_shape.size() > 2 && right_shape[right_shape.size() - 2] != shape.back();
  const double length =
      is_kernel ? ratio(static_cast<double>(right.item->elements), static_cast<double>(right_shape[0]))
                : static_cast<double>(shape.back());
  return ratio(std::sqrt(std::max(length, 1.0)) * left.rms * right.rms, output.rms);
}

// What holds for a call's gradients as for its results.
double steepness(Family family, std::span<const Operand> inputs) {
  if (inputs.empty()) return 1;
  const Operand& first = inputs.front();
  switch (family) {
    case Family::normalisation:
      return ratio(1, std::sqrt(std::max(1 - first.bias * first.bias, 1e-12)));
    case Family::exponential: {
      // The minimum may be a mask.
      const double max = std::abs(to_real(first.item->statistics.max).value_or(0));
      return std::min({std::isfinite(max) ? max : 0, first.rms * 2, kSteepestExponential});
    }
    case Family::attention:
      return inputs.size() < 3 ? 1
                               : std::min(kLargestScore * first.rms * inputs[1].rms, kSteepestExponential);
    case Family::quotient: {
      // The smallest divisor decides, as in Adam's step for a gradient that is all rounding error.
      double widest = 1;
      for (const Operand& divisor : inputs.subspan(inputs.size() > 1 ? 1 : 0)) {
        widest = std::max(widest, ratio(divisor.rms, to_real(divisor.item->statistics.min).value_or(0)));
      }
      return widest;
    }
    case Family::power:
      return 2;
    default:
      return 1;
  }
}

// A gradient whose terms do not cancel is the arriving one times the slope of the forward call.
double gradient_cancellation(const Comparison& comparison, Family family, const Operands& operands,
                             const Operand& gradient) {
  const std::vector<Operand> arriving = tensors_of(comparison, operands.direct, false);
  const std::vector<Operand> results = tensors_of(comparison, operands.saved, true);
  if (arriving.empty()) return 1;
  const double shrinkage = ratio(arriving.front().norm, gradient.norm);
  const bool is_bias = comparison.target.shape_of(*gradient.item).size() <= 1;
  const bool is_reduced = gradient.item->elements < arriving.front().item->elements;
  if (family == Family::sum || is_bias || results.empty()) return is_reduced ? shrinkage : 1;
  if (family == Family::exponential) return shrinkage * std::min(results.front().rms, 1.0) / 2;
  const bool sums_terms = family == Family::contraction || family == Family::normalisation || is_reduced;
  if (!sums_terms) return 1;
  double slope = 0;
  for (const Operand& input : tensors_of(comparison, operands.saved, false)) {
    if (input.item->elements != gradient.item->elements) continue;
    slope = slope == 0 ? ratio(results.front().rms, input.rms)
                       : std::min(slope, ratio(results.front().rms, input.rms));
  }
  return shrinkage * slope;
}

}  // namespace

double magnification(const Comparison& comparison, Family family, const Operands& operands,
                     const Row& output) {
  const Operand result = operand_of(comparison, output);
  double factor = 1;
  if (comparison.target.entries[output.entry].phase != Phase::forward) {
    factor = std::max(steepness(family, tensors_of(comparison, operands.saved, false)),
                      gradient_cancellation(comparison, family, operands, result));
  } else if (const auto inputs = tensors_of(comparison, operands.direct, false);
             family == Family::contraction) {
    factor = contraction(comparison.target, inputs, result);
  } else if (family == Family::sum || family == Family::collective) {
    factor = cancellation(inputs, result);
  } else if (family == Family::mean && !inputs.empty()) {
    factor = ratio(inputs.front().rms, result.rms);
  } else {
    factor = steepness(family, inputs);
  }
  return std::isfinite(factor) ? std::max(factor, 1.0) : 1;
}

}  // namespace npuscope::dump
