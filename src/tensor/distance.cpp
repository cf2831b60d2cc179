#include "tensor/distance.h"

#include <fmt/core.h>

#include <cmath>

#include "base/bytes.h"
#include "tensor/pieces.h"

namespace npuscope {

namespace {

template <class Number>
TensorDistance piece_distance(const Piece& piece) {
  const auto distance = best_kernels().of<Number>().distance;
  BlockReader<Number> target(piece.front());
  BlockReader<Number> golden(piece.back());
  TensorDistance result;
  while (target.advance() && golden.advance()) result.merge(distance(target.block(), golden.block()));
  return result;
}

// Doubles hold integers exactly only up to 2^53; beyond, two different ones may become equal.
template <class Integer>
TensorDistance wide_integer_distance(const Piece& piece) {
  TensorDistance result = piece_distance<double>(piece);
  if (result.max_abs_golden < 0x1p53) return result;
  const TensorBytes target = piece.front().row_major_bytes();
  const TensorBytes golden = piece.back().row_major_bytes();
  ByteCursor targets(target.view());
  ByteCursor goldens(golden.view());
  result.unequal = 0;
  result.error_square_sum = result.max_abs_error = 0;
  while (const auto element = targets.read<Integer>()) {
    const auto error = static_cast<double>(static_cast<__int128>(*element) - *goldens.read<Integer>());
    result.unequal += error != 0 ? 1 : 0;
    result.error_square_sum += error * error;
    result.max_abs_error = std::max(result.max_abs_error, std::abs(error));
  }
  return result;
}

bool is_complex(const Tensor& tensor) { return dtype_kind(tensor.dtype()) == DTypeKind::complex; }

bool is_narrow_float(const Tensor& tensor) {
  return dtype_kind(tensor.dtype()) == DTypeKind::real && fits_float32(tensor.dtype());
}

}  // namespace

double TensorDistance::target_norm() const { return std::sqrt(target_square_sum); }
double TensorDistance::golden_norm() const { return std::sqrt(golden_square_sum); }
double TensorDistance::euclidean() const { return std::sqrt(error_square_sum); }

double TensorDistance::relative_l2() const {
  if (error_square_sum == 0) return 0;
  return golden_square_sum == 0 ? std::numeric_limits<double>::infinity() : euclidean() / golden_norm();
}

double TensorDistance::cosine() const {
  constexpr double kNegligible = std::numeric_limits<double>::epsilon();
  const bool target_vanishes = target_norm() <= kNegligible;
  const bool golden_vanishes = golden_norm() <= kNegligible;
  if (target_vanishes != golden_vanishes) return std::numeric_limits<double>::quiet_NaN();
  return target_vanishes ? 1 : std::clamp(dot / (target_norm() * golden_norm()), -1.0, 1.0);
}

void TensorDistance::merge(const TensorDistance& other) {
  count += other.count;
  non_finite += other.non_finite;
  nan_mismatches += other.nan_mismatches;
  infinity_mismatches += other.infinity_mismatches;
  infinity_sign_mismatches += other.infinity_sign_mismatches;
  unequal += other.unequal;
  dot += other.dot;
  target_square_sum += other.target_square_sum;
  golden_square_sum += other.golden_square_sum;
  error_square_sum += other.error_square_sum;
  max_abs_golden = std::max(max_abs_golden, other.max_abs_golden);
  max_abs_error = std::max(max_abs_error, other.max_abs_error);
  max_relative_error = std::max(max_relative_error, other.max_relative_error);
  within_one_thousandth += other.within_one_thousandth;
  within_five_thousandths += other.within_five_thousandths;
  passing_tolerance = std::max(passing_tolerance, other.passing_tolerance);
}

bool have_like_shapes(const Tensor& left, const Tensor& right) {
  return left.squeezed().shape() == right.squeezed().shape();
}

void require_like_shapes(const Tensor& left, const Tensor& right) {
  if (have_like_shapes(left, right)) return;
  throw Error(ErrorKind::input, fmt::format("tensors of shapes {} and {} cannot be compared",
                                            shape_text(left.shape()), shape_text(right.shape())));
}

TensorDistance tensor_distance(const Tensor& target, const Tensor& golden) {
  require_like_shapes(target, golden);
  Piece whole = is_complex(target) && is_complex(golden) ? Piece{target.components(), golden.components()}
                                                         : Piece{target.real_part(), golden.real_part()};
  const auto are_both = [&](DType dtype) { return target.dtype() == dtype && golden.dtype() == dtype; };
  const auto measure = std::ranges::all_of(whole, is_narrow_float) ? piece_distance<float>
                       : are_both(DType::int64)                    ? wide_integer_distance<std::int64_t>
                       : are_both(DType::uint64)                   ? wide_integer_distance<std::uint64_t>
                                                                   : piece_distance<double>;
  return measure_pieces(std::move(whole), measure);
}

}  // namespace npuscope
