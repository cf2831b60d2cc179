#pragma once

#include <cstdint>

#include "tensor/tensor.h"

namespace npuscope {

// How far a target tensor t is from a golden one g, element by element.
struct TensorDistance {
  std::int64_t count = 0;
  // Positions that hold a NaN or an infinity on either side. Everything after the next three
  // takes them as 0 on both sides.
  std::int64_t non_finite = 0;
  // Of those: where only one side is NaN; else where only one is infinite; else +inf against -inf.
  std::int64_t nan_mismatches = 0;
  std::int64_t infinity_mismatches = 0;
  std::int64_t infinity_sign_mismatches = 0;

  std::int64_t unequal = 0;
  double dot = 0;
  double target_square_sum = 0;
  double golden_square_sum = 0;
  double error_square_sum = 0;
  double max_abs_golden = 0;
  // max |t - g|: the atol that passes alone.
  double max_abs_error = 0;
  // msprobe's r = |(t - g) / g|, with an epsilon added to both where g is 0: the rtol that passes alone.
  // It is computed in float32 if both tensors are floats no wider than that.
  double max_relative_error = 0;
  std::int64_t within_one_thousandth = 0;
  std::int64_t within_five_thousandths = 0;
  // max |t - g| / (1 + |g|): the least x for which allclose(t, g, rtol=x, atol=x) holds.
  double passing_tolerance = 0;

  std::int64_t non_finite_mismatches() const {
    return nan_mismatches + infinity_mismatches + infinity_sign_mismatches;
  }
  double target_norm() const;
  double golden_norm() const;
  // ‖t - g‖.
  double euclidean() const;
  // ‖t - g‖ / ‖g‖: 0 for equal tensors, infinite if only the golden one is all zeros.
  double relative_l2() const;
  // Unrounded. 1 if both norms are at most 2^-52, NaN if only one is.
  double cosine() const;

  void merge(const TensorDistance& other);
};

// Whether the shapes are equal once axes of length 1 are left out.
bool have_like_shapes(const Tensor& left, const Tensor& right);
// Throws an input error unless they are.
void require_like_shapes(const Tensor& left, const Tensor& right);

// One pass over two tensors of like shapes and any two dtypes, on all threads if they are large. The result
// does not depend on their number. Both parts of a complex number count as elements if both tensors are
// complex; msprobe's cells are the distance of the `real_part`s.
TensorDistance tensor_distance(const Tensor& target, const Tensor& golden);

}  // namespace npuscope
