// Highway includes this file again for each instruction set, with another HWY_NAMESPACE.
#ifndef HWY_DISABLED_TARGETS
// On Arm only the baseline, NEON, is built. The sets left out on x86 would add nothing to these loops.
#if defined(__x86_64__)
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_EMU128 | HWY_SCALAR))
#else
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)
#define HWY_COMPILE_ONLY_STATIC
#endif
#endif

#include "tensor/kernels.h"

#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensor/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace npuscope::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<double> kDoubles;
using Doubles = hn::Vec<hn::ScalableTag<double>>;

HWY_INLINE Doubles load_doubles(const double* from) { return LoadU(kDoubles, from); }
HWY_INLINE Doubles load_doubles(const float* from) {
  return PromoteTo(kDoubles, LoadU(hn::Rebind<float, hn::ScalableTag<double>>(), from));
}
HWY_INLINE double total(Doubles lanes) { return GetLane(SumOfLanes(kDoubles, lanes)); }

template <class Vector>
HWY_INLINE auto is_finite(Vector lanes) {
  const hn::DFromV<Vector> tag;
  return Lt(Abs(lanes), Set(tag, std::numeric_limits<hn::TFromV<Vector>>::infinity()));
}

template <class Tag, class Mask>
HWY_INLINE std::int64_t count(Tag tag, Mask mask) {
  return static_cast<std::int64_t>(CountTrue(tag, mask));
}

template <bool IsBfloat, class Tag>
HWY_INLINE void widen_vector(Tag floats, const char* from, float* out) {
  const hn::Rebind<std::uint32_t, Tag> words;
  const hn::Rebind<std::uint16_t, Tag> halves;
  // The bytes may lie at an odd address. The copy is optimised away.
  std::array<std::uint16_t, hn::MaxLanes(Tag())> stored;
  std::memcpy(stored.data(), from, sizeof(stored));
  const auto bits = PromoteTo(words, LoadU(halves, stored.data()));
  if constexpr (IsBfloat) {
    StoreU(BitCast(floats, hn::ShiftLeft<16>(bits)), floats, out);
  } else {
    // Highway's own conversion makes finite numbers of infinities and NaNs on some instruction sets.
    const auto exponent = And(bits, Set(words, 0x7C00));
    const auto magnitude = And(bits, Set(words, 0x7FFF));
    const auto bias = IfThenElse(Eq(exponent, Set(words, 0x7C00)), Set(words, (255U - 31) << 23),
                                 Set(words, (127U - 15) << 23));
    const auto normal = BitCast(floats, Add(hn::ShiftLeft<13>(magnitude), bias));
    const auto subnormal =
        Mul(ConvertTo(floats, BitCast(hn::RebindToSigned<Tag>(), magnitude)), Set(floats, 0x1p-24F));
    const auto sign = BitCast(floats, hn::ShiftLeft<16>(Xor(bits, magnitude)));
    StoreU(Or(sign, IfThenElse(RebindMask(floats, Eq(exponent, Zero(words))), subnormal, normal)), floats,
           out);
  }
}

template <bool IsBfloat>
void widen_halves(std::string_view elements, float* out) {
  const hn::ScalableTag<float> floats;
  const std::size_t size = elements.size() / 2;
  std::size_t index = 0;
  for (; index + Lanes(floats) <= size; index += Lanes(floats)) {
    widen_vector<IsBfloat>(floats, &elements[2 * index], out + index);
  }
  for (; index < size; ++index)
    widen_vector<IsBfloat>(hn::CappedTag<float, 1>(), &elements[2 * index], out + index);
}

template <class Number>
void count_non_finite(const Block<Number>& block, std::int64_t non_finite, TensorStatistics& result) {
  const hn::ScalableTag<Number> tag;
  const auto infinity = Set(tag, std::numeric_limits<Number>::infinity());
  for (std::size_t index = 0; index < block.size; index += Lanes(tag)) {
    const auto x = Load(tag, &block.values[index]);
    result.positive_infinities += count(tag, Eq(x, infinity));
    result.negative_infinities += count(tag, Eq(x, Neg(infinity)));
  }
  result.nans = non_finite - result.infinities();
}

template <class Number>
TensorStatistics statistics(const Block<Number>& block) {
  const hn::ScalableTag<Number> tag;
  const auto infinity = Set(tag, std::numeric_limits<Number>::infinity());
  auto least = infinity;
  auto most = Neg(infinity);
  std::int64_t finite = 0;
  std::int64_t zeros = 0;
  std::int64_t negatives = 0;
  alignas(64) std::array<Number, kBlockSize> finite_values;
  for (std::size_t index = 0; index < block.padded_size(); index += Lanes(tag)) {
    const auto x = Load(tag, &block.values[index]);
    const auto is_kept = is_finite(x);
    const auto kept = IfThenElseZero(is_kept, x);
    Store(kept, tag, &finite_values[index]);
    least = Min(least, IfThenElse(is_kept, x, infinity));
    most = Max(most, IfThenElse(is_kept, x, Neg(infinity)));
    finite += count(tag, is_kept);
    zeros += count(tag, Eq(x, Zero(tag)));
    negatives += count(tag, Lt(kept, Zero(tag)));
  }
  Doubles sum = Zero(kDoubles);
  Doubles abs_sum = sum;
  Doubles square_sum = sum;
  // Two vectors a turn, since each turn waits for the sums of the one before.
  for (std::size_t index = 0; index < block.padded_size(); index += 2 * Lanes(kDoubles)) {
    const Doubles x = load_doubles(&finite_values[index]);
    const Doubles y = load_doubles(&finite_values[index + Lanes(kDoubles)]);
    sum = Add(sum, Add(x, y));
    abs_sum = Add(abs_sum, Add(Abs(x), Abs(y)));
    square_sum = Add(square_sum, MulAdd(x, x, Mul(y, y)));
  }
  TensorStatistics result{.count = static_cast<std::int64_t>(block.size),
                          .zeros = zeros,
                          .negatives = negatives,
                          .min = GetLane(MinOfLanes(tag, least)),
                          .max = GetLane(MaxOfLanes(tag, most)),
                          .sum = total(sum),
                          .abs_sum = total(abs_sum),
                          .square_sum = total(square_sum)};
  if (finite != result.count) count_non_finite(block, result.count - finite, result);
  return result;
}

template <class Number>
double squared_deviations(const Block<Number>& block, double mean) {
  Doubles sum = Zero(kDoubles);
  for (std::size_t index = 0; index < block.size; index += Lanes(kDoubles)) {
    const Doubles x = load_doubles(&block.values[index]);
    const Doubles deviation = IfThenElseZero(is_finite(x), Sub(x, Set(kDoubles, mean)));
    sum = MulAdd(deviation, deviation, sum);
  }
  return total(sum);
}

template <class Number>
std::int64_t count_in_range(const Block<Number>& block, ValueRange range) {
  std::int64_t within = 0;
  for (std::size_t index = 0; index < block.size; index += Lanes(kDoubles)) {
    const Doubles x = load_doubles(&block.values[index]);
    within += count(kDoubles, And(Ge(x, Set(kDoubles, range.low)), Le(x, Set(kDoubles, range.high))));
  }
  return within;
}

template <class Number>
TensorChange change(const Block<Number>& current, const Block<Number>& previous, Closeness closeness) {
  Doubles change_sum = Zero(kDoubles);
  Doubles previous_sum = change_sum;
  std::int64_t finite = 0;
  std::int64_t close = 0;
  std::int64_t both_nan = 0;
  std::size_t index = 0;
  for (; index < current.size; index += Lanes(kDoubles)) {
    const Doubles x = load_doubles(&current.values[index]);
    const Doubles p = load_doubles(&previous.values[index]);
    const auto is_kept = And(is_finite(x), is_finite(p));
    const Doubles difference = Abs(Sub(x, p));
    const Doubles bound = Add(Set(kDoubles, closeness.atol), Mul(Set(kDoubles, closeness.rtol), Abs(p)));
    change_sum = Add(change_sum, IfThenElseZero(is_kept, difference));
    previous_sum = Add(previous_sum, IfThenElseZero(is_kept, Abs(p)));
    finite += count(kDoubles, is_kept);
    close += count(kDoubles, Or(And(is_kept, Le(difference, bound)), Eq(x, p)));
    both_nan += count(kDoubles, Not(Or(Eq(x, x), Eq(p, p))));
  }
  const auto padding = static_cast<std::int64_t>(index - current.size);
  return {finite, total(change_sum), total(previous_sum), close, both_nan - padding};
}

template <class Number>
void add_to_sketch(const Block<Number>& block, const float* signs, TensorSketch& sketch) {
  const auto term = [&](std::size_t index) HWY_ATTR {
    const Doubles x = load_doubles(&block.values[index]);
    return Mul(IfThenElseZero(is_finite(x), x), load_doubles(signs + index));
  };
  static_assert(kBlockStep == 2 * std::tuple_size_v<TensorSketch>);
  for (std::size_t first = 0; first < sketch.size(); first += Lanes(kDoubles)) {
    Doubles sums = LoadU(kDoubles, &sketch[first]);
    for (std::size_t index = first; index < block.size; index += kBlockStep) {
      sums = Add(sums, Add(term(index), term(index + sketch.size())));
    }
    StoreU(sums, kDoubles, &sketch[first]);
  }
}

std::optional<TensorStatistics> quick_sketch(std::span<const float> values, const float* signs,
                                             TensorSketch& sketch) {
  constexpr double kLeastSquareSum = 1e-30;
  const hn::ScalableTag<float> tag;
  TensorStatistics result{.count = static_cast<std::int64_t>(values.size())};
  std::array<float, kBlockStep> signed_sums;
  for (std::size_t first = 0; first < kBlockStep; first += Lanes(tag)) {
    auto least = LoadU(tag, &values[first]);
    auto most = least;
    auto sum = Zero(tag);
    auto abs_sum = sum;
    auto square_sum = sum;
    auto signed_sum = sum;
    std::int64_t zeros = 0;
    std::int64_t negatives = 0;
    for (std::size_t index = first; index < values.size(); index += kBlockStep) {
      const auto x = LoadU(tag, &values[index]);
      least = Min(least, x);
      most = Max(most, x);
      sum = Add(sum, x);
      abs_sum = Add(abs_sum, Abs(x));
      square_sum = MulAdd(x, x, square_sum);
      signed_sum = MulAdd(x, LoadU(tag, signs + index), signed_sum);
      zeros += count(tag, Eq(x, Zero(tag)));
      negatives += count(tag, Lt(x, Zero(tag)));
    }
    StoreU(signed_sum, tag, &signed_sums[first]);
    result.merge({.zeros = zeros,
                  .negatives = negatives,
                  .min = GetLane(MinOfLanes(tag, least)),
                  .max = GetLane(MaxOfLanes(tag, most)),
                  .sum = GetLane(SumOfLanes(tag, sum)),
                  .abs_sum = GetLane(SumOfLanes(tag, abs_sum)),
                  .square_sum = GetLane(SumOfLanes(tag, square_sum))});
  }
  const bool underflows = result.square_sum < kLeastSquareSum && result.zeros != result.count;
  if (!std::isfinite(result.square_sum) || underflows) return std::nullopt;
  for (std::size_t lane = 0; lane < kBlockStep; ++lane) sketch[lane % sketch.size()] += signed_sums[lane];
  return result;
}

template <class Tag, class Vector>
HWY_INLINE void tally_non_finite(Tag tag, Vector t, Vector g, TensorDistance& result) {
  const auto t_is_number = Eq(t, t);
  const auto g_is_number = Eq(g, g);
  const auto neither_finite = Not(Or(is_finite(t), is_finite(g)));
  const auto both_numbers = And(t_is_number, g_is_number);
  result.non_finite += count(tag, Not(And(is_finite(t), is_finite(g))));
  result.nan_mismatches += count(tag, Xor(t_is_number, g_is_number));
  result.infinity_mismatches += count(tag, And(both_numbers, Xor(is_finite(t), is_finite(g))));
  result.infinity_sign_mismatches += count(tag, AndNot(Eq(t, g), And(both_numbers, neither_finite)));
}

// The part of a distance that is computed in the blocks' own precision.
template <class Number>
TensorDistance relative_errors(Block<Number>& target, Block<Number>& golden) {
  const hn::ScalableTag<Number> tag;
  const auto epsilon = Set(tag, std::numeric_limits<Number>::epsilon());
  TensorDistance result{.count = static_cast<std::int64_t>(target.size)};
  auto most_relative = Zero(tag);
  auto most_golden = Zero(tag);
  std::int64_t equal = 0;
  std::int64_t within_one = 0;
  std::int64_t within_five = 0;
  const std::size_t end = target.padded_size();
  for (std::size_t index = 0; index < end; index += Lanes(tag)) {
    auto t = Load(tag, &target.values[index]);
    auto g = Load(tag, &golden.values[index]);
    const auto is_kept = And(is_finite(t), is_finite(g));
    if (HWY_UNLIKELY(!AllTrue(tag, is_kept))) {
      tally_non_finite(tag, t, g, result);
      t = IfThenElseZero(is_kept, t);
      g = IfThenElseZero(is_kept, g);
      Store(t, tag, &target.values[index]);
      Store(g, tag, &golden.values[index]);
    }
    const auto shift = IfThenElseZero(Eq(g, Zero(tag)), epsilon);
    const auto relative = Abs(Div(Sub(Add(t, shift), Add(g, shift)), Add(g, shift)));
    most_relative = Max(most_relative, relative);
    most_golden = Max(most_golden, Abs(g));
    equal += count(tag, Eq(t, g));
    within_one += count(tag, Lt(relative, Set(tag, static_cast<Number>(0.001))));
    within_five += count(tag, Lt(relative, Set(tag, static_cast<Number>(0.005))));
  }
  const auto padding = static_cast<std::int64_t>(end - target.size);
  result.non_finite -= padding;
  result.unequal = static_cast<std::int64_t>(end) - equal;
  result.within_one_thousandth = within_one - padding;
  result.within_five_thousandths = within_five - padding;
  result.max_relative_error = GetLane(MaxOfLanes(tag, most_relative));
  result.max_abs_golden = GetLane(MaxOfLanes(tag, most_golden));
  return result;
}

template <class Number>
TensorDistance distance(Block<Number>& target, Block<Number>& golden) {
  TensorDistance result = relative_errors(target, golden);
  Doubles dot = Zero(kDoubles);
  Doubles target_squares = dot;
  Doubles golden_squares = dot;
  Doubles error_squares = dot;
  Doubles most_error = dot;
  Doubles tolerance = dot;
  for (std::size_t index = 0; index < target.size; index += Lanes(kDoubles)) {
    const Doubles t = load_doubles(&target.values[index]);
    const Doubles g = load_doubles(&golden.values[index]);
    const Doubles error = Abs(Sub(t, g));
    dot = MulAdd(t, g, dot);
    target_squares = MulAdd(t, t, target_squares);
    golden_squares = MulAdd(g, g, golden_squares);
    error_squares = MulAdd(error, error, error_squares);
    most_error = Max(most_error, error);
    tolerance = Max(tolerance, Div(error, Add(Abs(g), Set(kDoubles, 1.0))));
  }
  result.dot = total(dot);
  result.target_square_sum = total(target_squares);
  result.golden_square_sum = total(golden_squares);
  result.error_square_sum = total(error_squares);
  result.max_abs_error = GetLane(MaxOfLanes(kDoubles, most_error));
  result.passing_tolerance = GetLane(MaxOfLanes(kDoubles, tolerance));
  return result;
}

template <class Number>
constexpr BlockKernels<Number> kBlockKernels{statistics<Number>,     squared_deviations<Number>,
                                             count_in_range<Number>, change<Number>,
                                             add_to_sketch<Number>,  distance<Number>};

Kernels kernels() {
  return {hwy::TargetName(HWY_TARGET), widen_halves<false>,  widen_halves<true>, quick_sketch,
          kBlockKernels<float>,        kBlockKernels<double>};
}

}  // namespace
}  // namespace npuscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace npuscope {

// Highway's own dispatch lives in its shared library, which takes 5 ms to load: it calibrates a timer.
std::span<const Kernels> runnable_kernels() {
  static const std::vector<Kernels> runnable = [] {
    std::vector<Kernels> sets;
#if HWY_ARCH_X86
    const bool has_sse4 =
        __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("aes") && __builtin_cpu_supports("pclmul");
    [[maybe_unused]] const bool has_avx2 = has_sse4 && __builtin_cpu_supports("avx2") &&
                                           __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
#if HWY_TARGETS & HWY_AVX3
    if (has_avx2 && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw")) {
      sets.push_back(N_AVX3::kernels());
    }
#endif
#if HWY_TARGETS & HWY_AVX2
    if (has_avx2) sets.push_back(N_AVX2::kernels());
#endif
#if HWY_TARGETS & HWY_SSE4
    if (has_sse4) sets.push_back(N_SSE4::kernels());
#endif
#endif
    sets.push_back(HWY_STATIC_DISPATCH(kernels)());
    return sets;
  }();
  return runnable;
}

}  // namespace npuscope
#endif
