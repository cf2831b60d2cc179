#include "profile/layers/kernels.h"

#include <cstdlib>

namespace npuscope::profile {

namespace {

// How many kernels apart the pieces of an unfused norm may be, with casts and stray kernels between.
constexpr int kPieceReach = 4;
constexpr int kGradientReach = 7;
// Bounds the search among other streams' rows.
constexpr std::int64_t kRowReach = 32;

}  // namespace

Kernels::Kernels(const Profile& profile, const OpClasses& classes)
    : profile_(profile), norms_(profile.ops.size(), NormMark::none) {
  if (const StringId core = profile.strings.find("DSA_SQE"); core != StringId::none) random_core_ = core;
  classes_.reserve(profile.ops.size());
  for (const Op& op : profile.ops) classes_.push_back(classes[op]);
  for (Row row = 0; row < classes_.size(); ++row) {
    const OpClass& kernel = classes_[row];
    if (kernel.kind == OpKind::norm)
      norms_[row] = kernel.is_backward ? NormMark::backward : NormMark::forward;
    if (kernel.arithmetic == Arithmetic::root || kernel.arithmetic == Arithmetic::power)
      mark_unfused_norm(row);
  }
}

// The nearest such kernel on the same stream, before `origin` if `reach` is negative, and never past a
// matmul.
std::optional<Row> Kernels::nearby(Row origin, int reach, Arithmetic wanted) const {
  const int stride = reach < 0 ? -1 : 1;
  for (std::int64_t at = std::int64_t{origin} + stride; reach != 0; at += stride) {
    if (at < 0 || at >= std::ssize(classes_) || std::abs(at - origin) > kRowReach) break;
    const auto row = static_cast<Row>(at);
    if (is_beside(row, origin)) continue;
    if (classes_[row].arithmetic == wanted) return row;
    if (classes_[row].is_matmul()) break;
    reach -= stride;
  }
  return std::nullopt;
}

// Forward, a norm takes the root of a mean of squares. Backward, it sums the gradient over the features,
// raises that root to a power, and then undoes the mean and the square.
void Kernels::mark_unfused_norm(Row row) {
  if (classes_[row].arithmetic == Arithmetic::power) {
    const bool is_gradient = nearby(row, -kPieceReach, Arithmetic::sum) &&
                             !nearby(row, kPieceReach, Arithmetic::mean) &&
                             nearby(row, kGradientReach, Arithmetic::power);
    if (is_gradient) norms_[row] = NormMark::backward;
  } else if (classes_[row].is_backward) {
    norms_[row] = NormMark::backward;
  } else if (const auto mean = nearby(row, -kPieceReach, Arithmetic::mean)) {
    const Row square = nearby(*mean, -kPieceReach, Arithmetic::power).value_or(*mean);
    // A layer norm subtracts the mean first.
    norms_[nearby(square, -kPieceReach, Arithmetic::mean).value_or(square)] = NormMark::forward;
  }
}

}  // namespace npuscope::profile
