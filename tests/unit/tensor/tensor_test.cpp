#include <cmath>
#include <random>

#include "base/parallel.h"
#include "property.h"
#include "tensor/distance.h"
#include "tensor/made_up_tensor.h"
#include "tensor/scan.h"
#include "tensor/sketch.h"

namespace npuscope {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TEST(DType, KnowsEachFrameworksSpelling) {
  for (const char* spelling :
       {"torch.float32", "Float32", "kNumberTypeFloat32", "DT_FLOAT", "mindspore.float32", "torch.float"}) {
    EXPECT_EQ(parse_dtype(spelling), DType::float32) << spelling;
  }
  EXPECT_EQ(parse_dtype("BFloat16"), DType::bfloat16);
  EXPECT_EQ(parse_dtype("Float8E4M3FN"), DType::float8_e4m3fn);
  EXPECT_EQ(parse_dtype("Bool_"), DType::boolean);
  EXPECT_EQ(parse_dtype("Long"), DType::int64);
  EXPECT_EQ(parse_dtype("String"), DType::unknown);
  EXPECT_EQ(parse_dtype(""), DType::unknown);
}

TEST(DType, DecodesTheLimitsOfEachFloat8) {
  const auto value = [](DType dtype, std::uint8_t byte) {
    return vector_of(dtype, std::vector{byte}).value(0);
  };
  EXPECT_EQ(value(DType::float8_e4m3fn, 0x7E), 448);
  EXPECT_EQ(value(DType::float8_e4m3fn, 0x81), -0x1p-9);
  EXPECT_TRUE(std::isnan(value(DType::float8_e4m3fn, 0xFF)));
  EXPECT_EQ(value(DType::float8_e4m3fnuz, 0x7F), 240);
  EXPECT_EQ(value(DType::float8_e5m2, 0x7B), 57344);
  EXPECT_EQ(value(DType::float8_e5m2, 0xFC), -kInfinity);
  EXPECT_TRUE(std::isnan(value(DType::float8_e5m2, 0x7D)));
  EXPECT_TRUE(std::isnan(value(DType::float8_e5m2fnuz, 0x80)));
  EXPECT_EQ(value(DType::float8_e8m0, 0), 0x1p-127);
  EXPECT_TRUE(std::isnan(value(DType::float8_e8m0, 0xFF)));
}

PROPERTY(Tensor, GathersAnyRangeOfAnyView) {
  std::vector<Axis> axes(*rc::gen::inRange(0, 5));
  for (Axis& axis : axes) {
    axis = {*rc::gen::inRange(1, 12), *rc::gen::inRange(0, 30), *rc::gen::inRange(0, 4),
            *rc::gen::inRange(90, 99)};
  }
  const std::int64_t offset = *rc::gen::inRange(0, 9);
  const Tensor tensor = Tensor::of_axes(offsets(5000), DType::int32, axes, offset);
  const std::int64_t first = *rc::gen::inRange<std::int64_t>(0, tensor.count());
  const std::int64_t count = *rc::gen::inRange<std::int64_t>(0, tensor.count() - first + 1);
  std::vector<std::int32_t> expected(count, offset);
  for (std::int64_t index = 0; index < count; ++index) {
    std::int64_t position = first + index;
    for (auto axis = axes.rbegin(); axis != axes.rend(); position /= axis++->size) {
      expected[index] += axis->offset(position % axis->size);
    }
  }
  std::string scratch;
  RC_ASSERT(tensor.elements(first, count, scratch) == bytes_of(expected).view());
}

TEST(Tensor, RefusesAViewThatLeavesItsBytes) {
  constexpr std::int64_t kHuge = std::numeric_limits<std::int64_t>::max();
  const auto view = [](const Shape& shape, const Shape& strides, std::int64_t offset) {
    return Tensor(offsets(6), DType::int32, shape, strides, offset);
  };
  EXPECT_EQ(int32s_of(view({2, 2}, {1, 3}, 1)), (std::vector{1, 4, 2, 5}));
  EXPECT_THROW(view({2, 2}, {1, 3}, 2), Error);
  EXPECT_THROW(view({2}, {-1}, 3), Error);
  EXPECT_THROW(view({2}, {1}, -1), Error);
  EXPECT_THROW(view({3, 3}, {kHuge, kHuge}, kHuge), Error);
  EXPECT_THROW(view({kHuge, kHuge}, {0, 0}, 0), Error);
  EXPECT_THROW(view({1'000'000, 1'000'000}, {0, 0}, 0), Error);
  EXPECT_THROW(Tensor(offsets(6), DType::int32, {5}), Error);
  EXPECT_THROW(Tensor(offsets(6), DType::unknown, {6}), Error);
}

TEST(Statistics, FrameworksLetInfinitiesAndNansTakePart) {
  const auto summary = [](const std::vector<float>& values) {
    return tensor_statistics(vector_of(DType::float32, values)).with_non_finite();
  };
  EXPECT_EQ(summary({3, -4}).norm, 5);
  EXPECT_EQ(summary({1, -kInfinity}).max, 1);
  EXPECT_EQ(summary({1, -kInfinity}).mean, -kInfinity);
  EXPECT_EQ(summary({kInfinity}).min, kInfinity);
  EXPECT_TRUE(std::isnan(summary({kInfinity, -kInfinity}).mean));
  EXPECT_TRUE(std::isnan(summary({1, std::nanf("")}).max));
}

// In float32, a sum of these stops growing after about 2^24 of them.
TEST(Statistics, StaysAccurateOverManyElements) {
  constexpr std::int64_t kRows = 25'000;
  std::vector<float> row(2'000, 1000.125F);
  std::fill_n(row.begin(), row.size() / 2, 1000.1F);
  const Tensor tensor(bytes_of(row), DType::float32, {kRows, 2'000}, {0, 1});
  const TensorScan scan = scan_tensor(tensor, {.wants_deviation = true});
  const double low = row.front();
  const double high = row.back();
  EXPECT_NEAR(scan.statistics.mean(), (low + high) / 2, 1e-10);
  EXPECT_NEAR(*scan.standard_deviation(), (high - low) / 2, 1e-9);
}

std::vector<float> random_floats(std::size_t count) {
  std::minstd_rand random(3);
  std::vector<float> values(count);
  for (float& value : values) value = static_cast<float>(random()) / 1e9F - 1;
  return values;
}

TEST(Distance, DependsNeitherOnLayoutNorOnThreads) {
  const Tensor transposed(bytes_of(random_floats(1500 * 1601)), DType::float32, {1500, 1601}, {1, 1500});
  const Tensor copy(transposed.row_major_bytes(), DType::float32, {1500, 1, 1601});
  const Tensor other(bytes_of(random_floats(1500 * 1601)), DType::float32, {1500, 1601});
  EXPECT_EQ(tensor_distance(copy, transposed).unequal, 0);
  EXPECT_EQ(tensor_distance(transposed, copy).count, 1500 * 1601);
  EXPECT_EQ(tensor_crc32(copy), tensor_crc32(transposed));
  TensorDistance alone;
  TensorDistance together;
  with_threads(1, [&] { alone = tensor_distance(transposed, other); });
  with_threads(4, [&] { together = tensor_distance(transposed, other); });
  EXPECT_EQ(alone.dot, together.dot);
  EXPECT_EQ(alone.error_square_sum, together.error_square_sum);
  EXPECT_NEAR(tensor_distance(copy, other).relative_l2(), alone.relative_l2(), 1e-12);
}

TEST(Distance, SpansTwoDtypes) {
  const Tensor bfloats = vector_of<std::uint16_t>(DType::bfloat16, {0x4040, 0x4080});
  const TensorDistance distance = tensor_distance(bfloats, vector_of<std::int64_t>(DType::int64, {3, 5}));
  EXPECT_EQ(distance.target_norm(), 5);
  EXPECT_EQ(distance.max_abs_error, 1);
  EXPECT_EQ(distance.max_relative_error, 0.2);
  EXPECT_THROW(tensor_distance(bfloats, vector_of<float>(DType::float32, {3})), Error);
}

TEST(Distance, SeesAnImaginaryPart) {
  const Tensor target = vector_of<float>(DType::complex64, {3, 4});
  const Tensor golden = vector_of<float>(DType::complex64, {3, -4});
  EXPECT_EQ(tensor_distance(target, golden).max_abs_error, 8);
  EXPECT_EQ(tensor_distance(target.real_part(), golden.real_part()).unequal, 0);
  EXPECT_EQ(tensor_statistics(target).max, 5);
}

TEST(Distance, SeesTheLastBitOfALargeInteger) {
  const Tensor target = vector_of<std::int64_t>(DType::int64, {7, (std::int64_t{1} << 60) + 1});
  const Tensor golden = vector_of<std::int64_t>(DType::int64, {7, std::int64_t{1} << 60});
  EXPECT_EQ(tensor_distance(target, golden).unequal, 1);
  EXPECT_EQ(tensor_distance(target, golden).max_abs_error, 1);
}

TEST(Sketch, FollowsItsDefinitionInAnyLayout) {
  const Tensor tensor(bytes_of(random_floats(601 * 500)), DType::float32, {601, 500}, {1, 601});
  const Tensor copy(tensor.row_major_bytes(), DType::float32, {tensor.count()});
  const std::span<const float> signs = sketch_signs();
  TensorSketch expected{};
  for (std::int64_t index = 0; index < copy.count(); ++index) {
    expected[index % expected.size()] += signs[index % signs.size()] * copy.value(index);
  }
  TensorSketch sketch;
  EXPECT_EQ(tensor_statistics(tensor, sketch).count, tensor.count());
  for (std::size_t sum = 0; sum < sketch.size(); ++sum) EXPECT_NEAR(sketch[sum], expected[sum], 1e-3);
}

}  // namespace
}  // namespace npuscope
