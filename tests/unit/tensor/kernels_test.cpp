#include "tensor/kernels.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <numeric>
#include <random>

namespace npuscope {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

double half_value(unsigned bits, int fraction_bits, int bias) {
  const int exponent = static_cast<int>(bits & 0x7FFF) >> fraction_bits;
  const double fraction = std::ldexp(bits % (1U << fraction_bits), -fraction_bits);
  const double special = fraction == 0 ? kInfinity : kNan;
  const double finite =
      exponent == 0 ? std::ldexp(fraction, 1 - bias) : std::ldexp(1 + fraction, exponent - bias);
  return std::copysign(exponent == 2 * bias + 1 ? special : finite, bits >= 0x8000 ? -1 : 1);
}

template <class Number>
Block<Number> random_block(std::size_t size, std::mt19937& random) {
  const std::array<double, 5> odd_values = {0.0, -0.0, kNan, kInfinity, -kInfinity};
  std::normal_distribution<double> normal(1, 0.002);
  Block<Number> block;
  block.values.fill(static_cast<Number>(kNan));
  block.size = size;
  for (std::size_t index = 0; index < size; ++index) {
    const double plain = normal(random) * (index % 3 == 0 ? -1 : 1);
    block.values[index] =
        static_cast<Number>(random() % 4 == 0 ? odd_values[random() % odd_values.size()] : plain);
  }
  return block;
}

class OnEachInstructionSet : public testing::TestWithParam<std::size_t> {
 protected:
  const Kernels& kernels() const { return runnable_kernels()[GetParam()]; }

  template <class Check>
  void for_random_blocks(Check check) {
    std::mt19937 random(7);
    for (const std::size_t size : {1, 2, 7, 15, 16, 17, 100, 2047, 2048}) {
      check(kernels().for_float, random_block<float>(size, random), random_block<float>(size, random));
      check(kernels().for_double, random_block<double>(size, random), random_block<double>(size, random));
    }
  }
};

TEST_P(OnEachInstructionSet, WidensEveryBitPattern) {
  // From an odd address, and in runs that leave every length of tail.
  std::string stored(1, 'x');
  for (unsigned bits = 0; bits < 0x10000; ++bits)
    stored += {static_cast<char>(bits), static_cast<char>(bits >> 8)};
  for (const std::size_t run : {0x10000, 1, 37}) {
    std::vector<float> halves(0x10000);
    std::vector<float> bfloats(0x10000);
    for (std::size_t first = 0; first < halves.size(); first += run) {
      const std::string_view elements = std::string_view(stored).substr(1 + 2 * first, 2 * run);
      kernels().widen_float16(elements, &halves[first]);
      kernels().widen_bfloat16(elements, &bfloats[first]);
    }
    const auto same = [](double found, double expected) {
      return std::isnan(expected)
                 ? std::isnan(found)
                 : std::bit_cast<std::uint64_t>(found) == std::bit_cast<std::uint64_t>(expected);
    };
    for (unsigned bits = 0; bits < 0x10000; ++bits) {
      ASSERT_TRUE(same(halves[bits], half_value(bits, 10, 15))) << "float16 " << bits;
      ASSERT_TRUE(same(bfloats[bits], half_value(bits, 7, 127))) << "bfloat16 " << bits;
    }
  }
}

TEST_P(OnEachInstructionSet, StatisticsMatchAPlainLoop) {
  for_random_blocks([](const auto& loops, const auto& block, const auto&) {
    TensorStatistics expected;
    double deviations = 0;
    std::int64_t in_range = 0;
    std::vector<float> signs(kBlockSize, 1);
    TensorSketch expected_sketch{};
    for (std::size_t index = 0; index < block.size; ++index) {
      const double x = block.values[index];
      in_range += x >= 0 ? 1 : 0;
      if (!std::isfinite(x)) {
        ++(std::isnan(x) ? expected.nans
           : x > 0       ? expected.positive_infinities
                         : expected.negative_infinities);
        continue;
      }
      expected.merge({.zeros = x == 0,
                      .negatives = x < 0,
                      .min = x,
                      .max = x,
                      .sum = x,
                      .abs_sum = std::abs(x),
                      .square_sum = x * x});
      deviations += (x - 0.5) * (x - 0.5);
      signs[index] = index % 5 == 0 ? -1 : 1;
      expected_sketch[index % expected_sketch.size()] += signs[index] * x;
    }
    const auto exact_part = [](const TensorStatistics& of) {
      return std::tie(of.nans, of.positive_infinities, of.negative_infinities, of.zeros, of.negatives, of.min,
                      of.max);
    };
    const TensorStatistics found = loops.statistics(block);
    EXPECT_EQ(found.count, static_cast<std::int64_t>(block.size));
    EXPECT_EQ(exact_part(found), exact_part(expected));
    EXPECT_NEAR(found.sum, expected.sum, 1e-10);
    EXPECT_NEAR(found.abs_sum, expected.abs_sum, 1e-10);
    EXPECT_NEAR(found.square_sum, expected.square_sum, 1e-10);
    EXPECT_NEAR(loops.squared_deviations(block, 0.5), deviations, 1e-10);
    EXPECT_EQ(loops.count_in_range(block, {0, kInfinity}), in_range);
    TensorSketch sketch{};
    loops.add_to_sketch(block, signs.data(), sketch);
    for (std::size_t sum = 0; sum < sketch.size(); ++sum)
      EXPECT_NEAR(sketch[sum], expected_sketch[sum], 1e-10);
  });
}

TEST_P(OnEachInstructionSet, TheQuickSketchIsCloseOrDeclines) {
  Block<float> block;
  block.size = kBlockSize;
  for (std::size_t index = 0; index < kBlockSize; ++index)
    block.values[index] = std::sin(static_cast<float>(index));
  const float* const signs = sketch_signs().data();
  const TensorStatistics expected = kernels().for_float.statistics(block);
  TensorSketch expected_sketch{};
  kernels().for_float.add_to_sketch(block, signs, expected_sketch);
  TensorSketch sketch{};
  const TensorStatistics found = kernels().quick_sketch(block.values, signs, sketch).value();
  EXPECT_EQ(std::tie(found.count, found.zeros, found.negatives, found.min, found.max),
            std::tie(expected.count, expected.zeros, expected.negatives, expected.min, expected.max));
  EXPECT_NEAR(found.sum, expected.sum, 1e-4);
  EXPECT_NEAR(found.abs_sum, expected.abs_sum, 1e-3);
  EXPECT_NEAR(found.square_sum, expected.square_sum, 1e-3);
  for (const double odd : {kNan, -kInfinity, 1e30, 1e-30}) {
    block.values.fill(0);
    block.values[77] = static_cast<float>(odd);
    EXPECT_FALSE(kernels().quick_sketch(block.values, signs, sketch)) << odd;
  }
  for (std::size_t sum = 0; sum < sketch.size(); ++sum) EXPECT_NEAR(sketch[sum], expected_sketch[sum], 1e-4);
}

template <class Number>
TensorDistance distance_of_elements(Number t, Number g) {
  TensorDistance one{.count = 1};
  if (!std::isfinite(t) || !std::isfinite(g)) {
    one.non_finite = 1;
    one.nan_mismatches = std::isnan(t) != std::isnan(g);
    one.infinity_mismatches = !std::isnan(t) && !std::isnan(g) && std::isinf(t) != std::isinf(g);
    one.infinity_sign_mismatches = std::isinf(t) && t == -g;
    t = g = 0;
  }
  const double error = std::abs(static_cast<double>(t) - g);
  one.unequal = t != g;
  one.dot = static_cast<double>(t) * g;
  one.target_square_sum = static_cast<double>(t) * t;
  one.golden_square_sum = static_cast<double>(g) * g;
  one.error_square_sum = error * error;
  one.max_abs_golden = std::abs(g);
  one.max_abs_error = error;
  one.passing_tolerance = error / (1.0 + std::abs(g));
  if (g == 0) {
    t += std::numeric_limits<Number>::epsilon();
    g += std::numeric_limits<Number>::epsilon();
  }
  const Number relative = std::abs((t - g) / g);
  one.max_relative_error = relative;
  one.within_one_thousandth = relative < static_cast<Number>(0.001);
  one.within_five_thousandths = relative < static_cast<Number>(0.005);
  return one;
}

TEST_P(OnEachInstructionSet, DistancesMatchAPlainLoop) {
  for_random_blocks([](const auto& loops, auto&& target, auto&& golden) {
    TensorDistance expected;
    for (std::size_t index = 0; index < target.size; ++index) {
      expected.merge(distance_of_elements(target.values[index], golden.values[index]));
    }
    const auto exact_part = [](const TensorDistance& of) {
      return std::tie(of.count, of.non_finite, of.nan_mismatches, of.infinity_mismatches,
                      of.infinity_sign_mismatches, of.unequal, of.max_abs_golden, of.max_abs_error,
                      of.max_relative_error, of.within_one_thousandth, of.within_five_thousandths,
                      of.passing_tolerance);
    };
    const TensorDistance found = loops.distance(target, golden);
    EXPECT_EQ(exact_part(found), exact_part(expected));
    EXPECT_NEAR(found.dot, expected.dot, 1e-10);
    EXPECT_NEAR(found.target_square_sum, expected.target_square_sum, 1e-10);
    EXPECT_NEAR(found.golden_square_sum, expected.golden_square_sum, 1e-10);
    EXPECT_NEAR(found.error_square_sum, expected.error_square_sum, 1e-10);
  });
}

TEST_P(OnEachInstructionSet, ChangesMatchAPlainLoop) {
  for_random_blocks([](const auto& loops, const auto& current, const auto& previous) {
    TensorChange expected;
    for (std::size_t index = 0; index < current.size; ++index) {
      const double x = current.values[index];
      const double p = previous.values[index];
      const bool is_finite = std::isfinite(x) && std::isfinite(p);
      expected.finite += is_finite;
      expected.abs_change_sum += is_finite ? std::abs(x - p) : 0;
      expected.previous_abs_sum += is_finite ? std::abs(p) : 0;
      expected.close += is_finite ? std::abs(x - p) <= 1e-4 + 1e-3 * std::abs(p) : x == p;
      expected.both_nan += std::isnan(x) && std::isnan(p);
    }
    const TensorChange found = loops.change(current, previous, {.rtol = 1e-3, .atol = 1e-4});
    EXPECT_EQ(std::tie(found.finite, found.close, found.both_nan),
              std::tie(expected.finite, expected.close, expected.both_nan));
    EXPECT_NEAR(found.abs_change_sum, expected.abs_change_sum, 1e-10);
    EXPECT_NEAR(found.previous_abs_sum, expected.previous_abs_sum, 1e-10);
  });
}

INSTANTIATE_TEST_SUITE_P(Kernels, OnEachInstructionSet,
                         testing::Range(std::size_t{0}, runnable_kernels().size()), [](const auto& set) {
                           return std::string(runnable_kernels()[set.param].instruction_set);
                         });

}  // namespace
}  // namespace npuscope
