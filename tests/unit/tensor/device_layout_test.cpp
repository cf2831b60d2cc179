#include "tensor/device_layout.h"

#include <gtest/gtest.h>

#include <functional>

#include "tensor/made_up_tensor.h"
#include "tensor/slice.h"
#include "tensor/statistics.h"

namespace npuscope {
namespace {

using Index = const Shape&;

void expect_offsets(std::string_view format, const Shape& device, const Shape& host,
                    const std::function<std::int64_t(Index)>& offset, std::int64_t groups = 1) {
  const Tensor tensor =
      to_host_layout(offsets(*element_count(device)), DType::int32, format, device, host, groups);
  ASSERT_EQ(tensor.shape(), host) << format;
  const Slice whole = parse_slice("", host);
  std::vector<std::int32_t> expected(tensor.count());
  for (std::int64_t position = 0; position < tensor.count(); ++position) {
    expected[position] = offset(index_of(whole, position));
  }
  EXPECT_EQ(int32s_of(tensor), expected) << format;
  EXPECT_EQ(tensor_statistics(tensor).sum, std::reduce(expected.begin(), expected.end(), 0.0)) << format;
}

TEST(DeviceLayout, DropsThePaddingOfChannels) {
  expect_offsets("NC1HWC0", {2, 2, 3, 5, 16}, {2, 19, 3, 5},
                 [](Index i) { return (((i[0] * 2 + i[1] / 16) * 3 + i[2]) * 5 + i[3]) * 16 + i[1] % 16; });
  expect_offsets("NDC1HWC0", {2, 3, 2, 2, 2, 32}, {2, 33, 3, 2, 2}, [](Index i) {
    return ((((i[0] * 3 + i[2]) * 2 + i[1] / 32) * 2 + i[3]) * 2 + i[4]) * 32 + i[1] % 32;
  });
  expect_offsets("C1HWNCoC0", {2, 3, 2, 1, 16, 16}, {1, 17, 3, 2}, [](Index i) {
    return ((((i[1] / 16 * 3 + i[2]) * 2 + i[3]) + i[0]) * 16 + i[1] % 16) * 16 + i[1] % 16;
  });
}

TEST(DeviceLayout, TakesAShortShapeAsChannels) {
  expect_offsets("NC1HWC0", {1, 2, 1, 1, 16}, {20}, [](Index i) { return i[0]; });
  expect_offsets("NC1HWC0", {1, 1, 3, 1, 16}, {5, 3}, [](Index i) { return i[1] * 16 + i[0]; });
}

TEST(DeviceLayout, UnfoldsFractals) {
  expect_offsets("FracZ", {12, 2, 16, 16}, {20, 17, 2, 3},
                 [](Index i) { return (((i[1] / 16 * 2 + i[2]) * 3 + i[3]) * 32 + i[0]) * 16 + i[1] % 16; });
  expect_offsets("FRACTAL_Z_3D", {12, 1, 16, 16}, {3, 17, 3, 1, 2},
                 [](Index i) { return (((i[2] * 2 + i[1] / 16) * 2 + i[4]) * 16 + i[0]) * 16 + i[1] % 16; });
  expect_offsets("FRACTAL_NZ", {2, 3, 3, 2, 16, 16}, {2, 3, 18, 35},
                 [](Index i) { return (((i[0] * 3 + i[1]) * 3 + i[3] / 16) * 32 + i[2]) * 16 + i[3] % 16; });
  expect_offsets("FRACTAL_NZ", {2, 1, 16, 16}, {20}, [](Index i) { return i[0] / 16 * 256 + i[0] % 16; });
}

// Six groups of 4 filters over 8 channels: four groups share a weight of 16 by 32.
TEST(DeviceLayout, SeparatesGroups) {
  const auto offset = [](Index i) {
    const std::int64_t group = i[0] / 4;
    const std::int64_t channel = group % 4 * 8 + i[1];
    const std::int64_t filter = group % 4 * 4 + i[0] % 4;
    return ((((group / 4 * 2 + channel / 16) * 2 + i[2]) * 3 + i[3]) * 16 + filter) * 16 + channel % 16;
  };
  expect_offsets("FRACTAL_Z", {24, 1, 16, 16}, {24, 8, 2, 3}, offset, 6);
}

TEST(DeviceLayout, PutsChannelsFirst) {
  expect_offsets("NHWC", {2, 4, 5, 3}, {2, 3, 4, 5},
                 [](Index i) { return ((i[0] * 4 + i[2]) * 5 + i[3]) * 3 + i[1]; });
  expect_offsets("HWCN", {4, 5, 3, 2}, {2, 3, 4, 5},
                 [](Index i) { return ((i[2] * 5 + i[3]) * 3 + i[1]) * 2 + i[0]; });
}

TEST(DeviceLayout, RefusesShapesThatContradictEachOther) {
  const auto convert = [](const Shape& host, std::int64_t groups = 1) {
    return to_host_layout(offsets(256), DType::int32, "FRACTAL_Z", {1, 1, 16, 16}, host, groups);
  };
  EXPECT_THROW(convert({17, 1, 1, 1}), Error);
  EXPECT_THROW(convert({1, 1, 1, 1, 1}), Error);
  EXPECT_THROW(convert({-1, 3, 1, 1}), Error);
  EXPECT_THROW(convert({4, 4, 1, 1}, std::numeric_limits<std::int64_t>::max()), Error);
}

}  // namespace
}  // namespace npuscope
