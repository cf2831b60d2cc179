#include "dump/analysis/op_family.h"

#include <algorithm>

#include "base/text.h"

namespace npuscope::dump {

namespace {

struct FamilyNames {
  Family family;
  // Plain names, and parts of them.
  std::string_view whole;
  std::string_view parts;
};

// The first line that fits applies.
constexpr std::array kFamilies = {
    FamilyNames{Family::uninitialised, "resize", "empty"},
    FamilyNames{Family::collective, "send receive broadcast", "allreduce allgather reducescatter alltoall"},
    FamilyNames{Family::writer, "setitem copy fill zero indexput indexcopy scatter foreachcopy", ""},
    FamilyNames{Family::random, "normal uniform bernoulli multinomial", "dropout droppath rand"},
    FamilyNames{Family::mover,
                "getitem to t cat concat stack split chunk unbind narrow select slice stridedslice permute "
                "flatten squeeze unsqueeze expand clone detach contiguous float half bfloat16 cast identity",
                "view reshape transpose transdata"},
    FamilyNames{Family::attention, "", "attention attn"},
    FamilyNames{Family::exponential, "exp exp2 expm1 sin cos tan tanh erf softplus silu swish gelu mish",
                "softmax sigmoid crossentropy logsumexp gelu silu swiglu rotary"},
    FamilyNames{Family::normalisation, "var std varmean stdmean",
                "layernorm batchnorm groupnorm instancenorm rmsnorm"},
    FamilyNames{Family::contraction, "mm bmm mv dot addmm baddbmm einsum dense", "linear matmul conv"},
    FamilyNames{Family::quotient, "reciprocal rsqrt log", "div"},
    FamilyNames{Family::adaptive_optimiser, "", "adam adagrad rmsprop"},
    FamilyNames{Family::sum, "add iadd radd sub isub rsub sum cumsum lerp trace",
                "reducesum biasadd addn addcmul indexadd scatteradd foreachadd foreachlerp"},
    FamilyNames{Family::mean, "", "mean avgpool mseloss kldiv"},
    FamilyNames{Family::power, "pow ipow square", ""},
    FamilyNames{Family::kink, "max min amax amin maximum minimum abs sign threshold",
                "relu maxpool clamp clip hard l1loss"},
};

bool has_part(std::string_view name, std::string_view parts) {
  return std::ranges::any_of(split(parts, ' '), [&](std::string_view part) { return contains(name, part); });
}

Family family_of(std::string_view op) {
  if (op.starts_with("Distributed.") || op.starts_with("MintDistributed.")) return Family::collective;
  const std::string name = plain_name(op);
  for (const auto& [family, whole, parts] : kFamilies) {
    const std::vector<std::string_view> names = split(whole, ' ');
    if (std::ranges::find(names, name) != names.end() || has_part(name, parts)) return family;
  }
  return Family::other;
}

}  // namespace

std::string plain_name(std::string_view op) {
  std::string name = to_lower(op.substr(op.rfind('.') + 1));
  std::erase(name, '_');
  return name;
}

std::vector<Family> families_of(const Dump& dump) {
  HashMap<std::string_view, Family> known;
  std::vector<Family> families;
  families.reserve(dump.entries.size());
  for (const Entry& entry : dump.entries) {
    std::string_view op = dump.strings[entry.op];
    if (entry.kind == EntryKind::module) op.remove_prefix(op.rfind('.') + 1);
    auto found = known.find(op);
    if (found == known.end()) found = known.emplace(op, family_of(op)).first;
    families.push_back(found->second);
  }
  return families;
}

bool is_weight(const Dump& dump, const Entry& entry, const Item& item) {
  if (item.role == Role::parameter) return true;
  return item.kind == ItemKind::tensor && entry.kind == EntryKind::op && entry.phase == Phase::forward &&
         dump.strings[item.slot] != "input.0" &&
         has_part(plain_name(dump.strings[entry.op]), "linear dense conv embedding norm");
}

}  // namespace npuscope::dump
