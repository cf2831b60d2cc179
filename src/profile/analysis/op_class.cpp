#include "profile/analysis/op_class.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "base/text.h"
#include "profile/analysis/overlap.h"

namespace npuscope::profile {

namespace {

// Patterns are separated by spaces and match a name's lower-case letters and digits. A leading "^" ties one
// to the start of the name, and "^name$" is the whole of it. In each table the first rule that matches wins.
template <class Result>
struct Rule {
  Result result;
  std::string_view patterns;
};

constexpr auto kKindRules = std::to_array<Rule<OpKind>>({
    {OpKind::matmul_communication,
     "allgathermatmul matmulreducescatter matmulallreduce matmulalltoall alltoallmatmul "
     "allgatherbatchmatmul matmulalltoallv alltoallvgroupedmatmul"},
    {OpKind::communication, "^hcom ^hccl ^nccl ^lccl ^lcal"},
    {OpKind::copy, "foreachcopy"},
    {OpKind::gradient_norm, "lpnorm l2norm vectornorm foreachnorm"},
    {OpKind::optimizer,
     "^adam adamw fusedadam ^applyada ^applymomentum ^applygradient ^applyrms ^applylamb ^foreach "
     "multitensorapply ^lamb ^sgd fusedsgd addcdiv ^lerp"},
    {OpKind::other, "batchnorm groupnorm instancenorm dropout splitkreduce kvcache"},
    {OpKind::matmul, "fusedmoekernel ffn"},
    {OpKind::routing, "moe topk ^router"},
    {OpKind::attention,
     "attention attn fmha flashfwd flashbwd sdpa ^mla$ ^mlakernel ringmla gateddelta selectivescan "
     "chunkscan"},
    {OpKind::norm, "rmsnorm layernorm ^deepnorm lnfwd lnbwd gammabetabackward"},
    {OpKind::convolution, "^conv1d ^conv2d ^conv3d convolution depthwiseconv fprop implicitgemm cudnn"},
    {OpKind::matmul, "matmul gemm gemv nvjet ^mm$ ^bmm$ ^addmm$ ^baddbmm$ ^linear$ ^gmm"},
    {OpKind::loss, "crossentropy nllloss logsoftmax mseloss"},
    {OpKind::softmax, "softmax"},
    {OpKind::activation,
     "swiglu geglu gelu silu swish relu actandmul thresholdgrad thresholdbackward ^tanh ^sigmoid ^erf "
     "tanhkernel tanhbackward"},
    {OpKind::rotary, "rotary ^rope fusedrope"},
    {OpKind::embedding, "embedding"},
    {OpKind::gather, "^gather$ ^gatherv indexselect"},
    {OpKind::cast, "^cast dtypecast ^tocopy$"},
    {OpKind::layout, "transpose transdata ^asstrided ^contiguous"},
    {OpKind::copy, "tensormove viewcopy memcpy copykernel ^copy$ ^clone$"},
});

constexpr auto kCommunicationRules = std::to_array<Rule<CommunicationKind>>({
    {CommunicationKind::all_reduce, "allreduce"},
    {CommunicationKind::all_gather, "allgather"},
    {CommunicationKind::reduce_scatter, "reducescatter"},
    {CommunicationKind::all_to_all, "alltoall"},
    {CommunicationKind::broadcast, "broadcast"},
    {CommunicationKind::point_to_point, "send recv receive"},
});

constexpr auto kArithmeticRules = std::to_array<Rule<Arithmetic>>({
    {Arithmetic::add, "^add$ ^adds$ ^addv2$ ^axpy functoradd"},
    {Arithmetic::divide, "^realdiv ^div divfunctor"},
    {Arithmetic::power, "^pow ^square$ powtensor"},
    {Arithmetic::root, "sqrt"},
    {Arithmetic::mean, "^reducemean ^mean$ meanops ^reducestd ^var$ welfordops"},
    {Arithmetic::sum, "^reducesum ^sum$ sumfunctor"},
    {Arithmetic::ones, "^fill ^ones fillfunctor"},
});

constexpr std::string_view kBackwardPatterns = "grad backward backprop bwd bprop";

std::string letters_and_digits(std::string_view name) {
  std::string plain = to_lower(name);
  std::erase_if(plain, [](char character) { return !std::isalnum(static_cast<unsigned char>(character)); });
  return plain;
}

bool matches(std::string_view name, std::string_view patterns) {
  while (!patterns.empty()) {
    std::string_view pattern = patterns.substr(0, patterns.find(' '));
    patterns.remove_prefix(std::min(patterns.size(), pattern.size() + 1));
    const bool at_start = pattern.starts_with('^');
    const bool at_end = pattern.ends_with('$');
    pattern = pattern.substr(at_start, pattern.size() - at_start - at_end);
    if (at_end ? name == pattern : at_start ? name.starts_with(pattern) : contains(name, pattern))
      return true;
  }
  return false;
}

template <class Result, std::size_t Count>
Result first_match(const std::array<Rule<Result>, Count>& rules, std::string_view name, Result otherwise) {
  const auto rule = std::ranges::find_if(rules, [&](const auto& one) { return matches(name, one.patterns); });
  return rule == rules.end() ? otherwise : rule->result;
}

// "aten::mm" and "npu::npu_rms_norm" without their namespace. A C++ kernel keeps its own.
std::string_view without_framework_prefix(std::string_view name) {
  for (const std::string_view prefix : {"aten::", "npu::", "npu_", "_npu_"}) {
    if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  }
  return name;
}

// Graph compilers number their nodes: "MatMul91", "Add-op12", "trans_TransData_0". "MatMulV2" keeps its
// digit.
std::string_view without_serial(std::string_view name) {
  std::string_view stem = name;
  while (!stem.empty() && is_digit(stem.back())) stem.remove_suffix(1);
  if (stem.empty() || stem.size() == name.size()) return name;
  if (stem.ends_with("-op")) return stem.substr(0, stem.size() - 3);
  if (stem.ends_with('_')) return stem.substr(0, stem.size() - 1);
  return stem.ends_with('V') ? name.substr(0, stem.size() + 1) : stem;
}

// PyTorch's own operators say more than their kernels. An extension's may launch norms and matmuls alike.
OpClass classify_gpu_kernel(std::string_view name, std::string_view launcher, const OpClass& by_launcher) {
  const bool is_known = by_launcher.kind != OpKind::other || by_launcher.arithmetic != Arithmetic::none;
  if (is_known && (launcher.starts_with("aten::") || by_launcher.is_communication())) return by_launcher;
  OpClass by_name = classify_name(name);
  // NCCL carries out an all-to-all with sends and receives.
  if (by_name.is_point_to_point() && contains(letters_and_digits(launcher), "alltoall"))
    by_name.communication = CommunicationKind::all_to_all;
  return by_name;
}

}  // namespace

OpClass classify_name(std::string_view name) {
  const std::string plain = letters_and_digits(without_framework_prefix(name));
  OpClass result{.kind = first_match(kKindRules, plain, OpKind::other)};
  if (result.is_communication()) {
    result.communication = first_match(kCommunicationRules, plain, CommunicationKind::other);
    return result;
  }
  if (result.kind == OpKind::other)
    result.arithmetic = first_match(kArithmeticRules, plain, Arithmetic::none);
  const bool follows_backward = result.kind == OpKind::optimizer || result.kind == OpKind::gradient_norm;
  result.is_backward = !follows_backward && matches(plain, kBackwardPatterns);
  return result;
}

std::string_view type_in_name(std::string_view name) {
  if (name.starts_with("hcom_")) {
    const std::size_t serial = name.find("__");
    return serial == std::string_view::npos ? without_serial(name) : name.substr(0, serial + 1);
  }
  if (name.find_first_of("<( ") != std::string_view::npos) return name;
  name = without_serial(name.substr(name.rfind('/') + 1));
  const bool ends_in_type =
      name.starts_with("aclnn") || name.starts_with("trans_") || name.ends_with("_MemSet");
  return ends_in_type ? name.substr(name.rfind('_') + 1) : name;
}

std::string_view name_of(OpKind kind) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"other", "matmul", "matmul_communication", "convolution", "attention", "softmax", "norm", "activation",
       "rotary", "routing", "embedding", "gather", "loss", "cast", "layout", "copy", "gradient_norm",
       "optimizer", "communication"});
  static_assert(kNames.size() == static_cast<std::size_t>(OpKind::communication) + 1);
  return kNames[static_cast<std::size_t>(kind)];
}

std::string_view name_of(CommunicationKind kind) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"none", "all_reduce", "all_gather", "reduce_scatter", "all_to_all",
                                       "broadcast", "point_to_point", "other"});
  static_assert(kNames.size() == static_cast<std::size_t>(CommunicationKind::other) + 1);
  return kNames[static_cast<std::size_t>(kind)];
}

OpClasses::OpClasses(const Profile& profile) {
  // Names can be as many as rows, but types are few.
  std::vector<OpClass> by_type(1);
  classes_.reserve(profile.op_infos.size());
  for (const OpInfo& info : profile.op_infos) {
    const std::string_view name = profile.strings[info.name];
    const std::string_view recorded = profile.strings[info.type];
    const StringId type = types_.intern(recorded.empty() ? type_in_name(name) : recorded);
    if (static_cast<std::size_t>(type) == by_type.size()) by_type.push_back(classify_name(types_[type]));
    OpClass op_class = by_type[static_cast<std::size_t>(type)];
    if (profile.is_gpu) op_class = classify_gpu_kernel(name, types_[type], op_class);
    if (!op_class.is_communication() && !op_class.is_matmul() && is_communication(profile, info)) {
      op_class = classify_name("hcom" + std::string(name));
    }
    if (op_class.kind == OpKind::gather && name.starts_with("aclnnEmbedding"))
      op_class.kind = OpKind::embedding;
    op_class.type = type;
    classes_.push_back(op_class);
  }
}

}  // namespace npuscope::profile
