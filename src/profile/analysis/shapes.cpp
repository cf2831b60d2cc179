#include "profile/analysis/shapes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace npuscope::profile {

namespace {

// Far above any real size, and low enough to be multiplied by a block's.
constexpr std::int64_t kLargestDimension = std::int64_t{1} << 40;
constexpr std::int64_t kLargestBlock = 64;
// Attention keeps the softmax's maxima and sums as (batch, heads, sequence, 8).
constexpr std::int64_t kStatisticsWidth = 8;
// A mask of this shape stands for a causal one of any size, and the kernel skips the masked half.
const Shape kCompressedCausalMask{2048, 2048};
// The backward kernel computes the scores again, so it does five products for the forward's two.
constexpr double kBackwardAttentionWork = 2.5;

Shape parse_shape(std::string_view text) {
  Shape shape;
  for (const std::string_view field : split(text, ',')) {
    const auto size = parse_number<std::int64_t>(trim(field));
    if (!size || *size < 0 || *size > kLargestDimension) return {};
    shape.push_back(*size);
  }
  return shape;
}

// (..., column blocks, row blocks, rows in a block, columns in a block) becomes (..., rows, columns).
void unblock(Shape& shape) {
  if (shape.size() < 4) return;
  const auto blocks = shape.end() - 4;
  if (blocks[2] > kLargestBlock || blocks[3] > kLargestBlock) return;
  const std::int64_t columns = blocks[0] * blocks[3];
  blocks[0] = blocks[1] * blocks[2];
  blocks[1] = columns;
  shape.resize(shape.size() - 2);
}

double matmul_flops(const Profile& profile, const OpInfo& info, const OpClass& op_class) {
  std::vector<Shape> factors = shapes_of(profile, info.inputs);
  std::erase_if(factors, [](const Shape& shape) { return shape.size() < 2; });
  if (factors.size() < 2) return 0;
  // Only the result tells whether the second factor is stored transposed.
  const Shape result = shape_at(profile, info.outputs, 0);
  const std::int64_t columns = result.empty() ? factors[1].back() : result.back();
  const double by_input = 2 * element_count(factors[0]) * static_cast<double>(columns);
  if (op_class.kind != OpKind::matmul_communication) return by_input;
  // A fused all-gather multiplies more rows than it is given.
  return std::max(by_input, 2 * element_count(result) * static_cast<double>(factors[0].back()));
}

double attention_flops(const Profile& profile, const OpInfo& info, const OpClass& op_class) {
  const auto shape = attention_shape(profile, info);
  if (!shape) return 0;
  const std::vector<Shape> inputs = shapes_of(profile, info.inputs);
  const bool is_causal = std::ranges::count(inputs, kCompressedCausalMask) > 0;
  const double forward =
      (is_causal ? 2 : 4) * element_count(inputs[0]) * static_cast<double>(shape->sequence);
  return op_class.is_backward ? kBackwardAttentionWork * forward : forward;
}

std::int64_t whole_ratio(double dividend, double divisor) {
  const double ratio = divisor > 0 ? dividend / divisor : 0;
  return ratio < kLargestDimension ? static_cast<std::int64_t>(ratio) : 0;
}

}  // namespace

std::vector<Shape> shapes_of(const Profile& profile, const TensorList& tensors) {
  const auto formats = split(profile.strings[tensors.formats], ';');
  std::vector<Shape> shapes;
  for (const std::string_view text : split(profile.strings[tensors.shapes], ';')) {
    const bool is_blocked = shapes.size() < formats.size() && contains(formats[shapes.size()], "FRACTAL_NZ");
    shapes.push_back(parse_shape(text));
    if (is_blocked) unblock(shapes.back());
  }
  return shapes;
}

Shape shape_at(const Profile& profile, const TensorList& tensors, std::size_t index) {
  std::vector<Shape> shapes = shapes_of(profile, tensors);
  return index < shapes.size() ? std::move(shapes[index]) : Shape();
}

double element_count(const Shape& shape) {
  double count = shape.empty() ? 0 : 1;
  for (const std::int64_t size : shape) count *= static_cast<double>(size);
  return count;
}

double element_bytes(std::string_view type) {
  constexpr auto kSizes = std::to_array<std::pair<std::string_view, double>>({{"16", 2},
                                                                              {"half", 2},
                                                                              {"64", 8},
                                                                              {"double", 8},
                                                                              {"long", 8},
                                                                              {"32", 4},
                                                                              {"8", 1},
                                                                              {"bool", 1},
                                                                              {"4", 0.5},
                                                                              {"float", 4},
                                                                              {"int", 4}});
  const std::string lower = to_lower(type);
  for (const auto& [part, bytes] : kSizes) {
    if (contains(lower, part)) return bytes;
  }
  return 0;
}

double bytes_moved(const Profile& profile, const OpInfo& info) {
  double bytes = 0;
  for (const TensorList& tensors : {info.inputs, info.outputs}) {
    const std::vector<Shape> shapes = shapes_of(profile, tensors);
    const auto types = split(profile.strings[tensors.types], ';');
    for (std::size_t index = 0; index < std::min(shapes.size(), types.size()); ++index) {
      bytes += element_count(shapes[index]) * element_bytes(types[index]);
    }
  }
  return bytes;
}

std::optional<AttentionShape> attention_shape(const Profile& profile, const OpInfo& info) {
  const std::vector<Shape> inputs = shapes_of(profile, info.inputs);
  if (inputs.size() < 3) return std::nullopt;
  // The forward kernel writes the statistics first; the backward one reads them after query, key and value.
  std::vector<Shape> candidates = shapes_of(profile, info.outputs);
  candidates.resize(1);
  candidates.insert(candidates.end(), inputs.begin() + 3, inputs.end());
  const auto statistics = std::ranges::find_if(
      candidates, [](const Shape& shape) { return shape.size() == 4 && shape.back() == kStatisticsWidth; });
  if (statistics == candidates.end()) return std::nullopt;
  AttentionShape shape{.batch = (*statistics)[0], .sequence = (*statistics)[2], .heads = (*statistics)[1]};
  const double query = element_count(inputs[0]);
  shape.head_dim = whole_ratio(query * kStatisticsWidth, element_count(*statistics));
  shape.kv_heads = whole_ratio(element_count(inputs[1]) * static_cast<double>(shape.heads), query);
  return shape;
}

double flop_count(const Profile& profile, const OpInfo& info, const OpClass& op_class) {
  if (op_class.is_matmul()) return matmul_flops(profile, info, op_class);
  return op_class.kind == OpKind::attention ? attention_flops(profile, info, op_class) : 0;
}

}  // namespace npuscope::profile
