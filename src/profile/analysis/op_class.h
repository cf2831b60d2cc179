#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/string_pool.h"
#include "profile/profile.h"

// What an operator is for, told from its type or, where none was recorded, from its name.
namespace npuscope::profile {

enum class OpKind : std::uint8_t {
  other,
  matmul,
  // A matmul fused with a collective, which the vendor calls MC2.
  matmul_communication,
  convolution,
  // Fused attention, and the scans that stand in for it in linear-attention layers.
  attention,
  softmax,
  // A fused norm over a token's features. Batch and group norms are `other`.
  norm,
  activation,
  rotary,
  // Choosing experts, and moving tokens to them and back.
  routing,
  embedding,
  gather,
  loss,
  cast,
  // Transposes and changes of format.
  layout,
  copy,
  gradient_norm,
  optimizer,
  communication,
};

enum class CommunicationKind : std::uint8_t {
  none,
  all_reduce,
  all_gather,
  reduce_scatter,
  all_to_all,
  broadcast,
  point_to_point,
  other,
};

// The elementary kernels by which unfused norms and the start of a backward pass are recognised.
enum class Arithmetic : std::uint8_t { none, add, divide, power, root, mean, sum, ones };

struct OpClass {
  OpKind kind = OpKind::other;
  CommunicationKind communication = CommunicationKind::none;
  Arithmetic arithmetic = Arithmetic::none;
  // Only a backward pass runs it. A backward matmul looks like any other.
  bool is_backward = false;
  // In `OpClasses::types`.
  StringId type{};

  bool is_communication() const { return kind == OpKind::communication; }
  bool is_point_to_point() const { return communication == CommunicationKind::point_to_point; }
  bool is_matmul() const { return kind == OpKind::matmul || kind == OpKind::matmul_communication; }
};

// Classifies an operator type, a GPU kernel's name or a framework operator's name. Leaves `type` unset.
OpClass classify_name(std::string_view name);

// The type inside an operator's name: "Add" in "aclnnAdd_AddAiCore_Add" and in "Default/net/Add-op12".
std::string_view type_in_name(std::string_view name);

std::string_view name_of(OpKind kind);
std::string_view name_of(CommunicationKind kind);

// The class of each of a profile's operators.
class OpClasses {
 public:
  explicit OpClasses(const Profile& profile);

  const OpClass& operator[](const Op& op) const { return classes_[op.info]; }
  const OpClass& of_info(std::size_t info) const { return classes_[info]; }
  // The recorded type, else the one in the name.
  std::string_view type_name(const OpClass& op_class) const { return types_[op_class.type]; }
  const StringPool& types() const { return types_; }

 private:
  std::vector<OpClass> classes_;
  StringPool types_;
};

}  // namespace npuscope::profile
