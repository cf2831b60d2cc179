#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/analysis/op_class.h"
#include "profile/profile.h"

// What an operator's recorded shapes say about its work.
namespace npuscope::profile {

// Empty for a scalar, an absent input, or a shape that is not known.
using Shape = std::vector<std::int64_t>;

// One side's shapes, with the blocked FRACTAL_NZ format turned back into rows and columns.
std::vector<Shape> shapes_of(const Profile& profile, const TensorList& tensors);
// Empty if there is no such tensor.
Shape shape_at(const Profile& profile, const TensorList& tensors, std::size_t index);

// A real, because a damaged shape can exceed any integer.
double element_count(const Shape& shape);
// Of a type such as "DT_BF16" or "FLOAT"; 0 if it is not known.
double element_bytes(std::string_view type);
// The size of all inputs and outputs; 0 without shapes.
double bytes_moved(const Profile& profile, const OpInfo& info);

struct AttentionShape {
  std::int64_t batch = 1;
  std::int64_t sequence = 0;
  // 0 where the layout hides them.
  std::int64_t heads = 0;
  std::int64_t kv_heads = 0;
  std::int64_t head_dim = 0;
};

// Of a fused attention kernel that keeps its softmax statistics, as those used in training do.
std::optional<AttentionShape> attention_shape(const Profile& profile, const OpInfo& info);

// Floating-point operations of a matmul or of fused attention; 0 for anything else, or without shapes.
double flop_count(const Profile& profile, const OpInfo& info, const OpClass& op_class);

}  // namespace npuscope::profile
