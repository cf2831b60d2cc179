#include "profile/layers/structure.h"

#include <array>

#include "base/text.h"
#include "property.h"

namespace npuscope::profile {
namespace {

constexpr auto kPhrases = std::to_array<std::string_view>({
    "RmsNorm MatMul FlashAttentionScore MatMul Add RmsNorm MatMul SwiGlu MatMul Add",
    "MatMul SwiGluGrad MatMul RmsNormGrad Add MatMul FlashAttentionScoreGrad MatMul RmsNormGrad Add",
    "Pows ReduceMean Add Rsqrt Mul MatMul Softmax MatMul Gelu MatMul",
    "RmsNorm MatMul Unknown MatMul",
    "MatMul UnknownGrad MatMul RmsNormGrad",
    "RmsNorm MatMul LogSoftmax OnesLike MatMul RmsNormGrad",
    "hcom_send_",
    "GatherV2 Embedding",
    "EmbeddingDenseGrad Cast hcom_reduceScatter_ LpNorm ApplyAdamW hcom_allGather_",
    "MatMul TopKV2 GroupedMatmul",
});

// Pieces of real steps in any order, with some kernels missing, overlapping in time.
Profile scrambled_profile() {
  Profile profile;
  const auto phrases =
      *rc::gen::container<std::vector<std::size_t>>(rc::gen::inRange<std::size_t>(0, kPhrases.size()));
  const int drop_period = *rc::gen::inRange(2, 40);
  for (const std::size_t phrase : phrases) {
    for (const std::string_view type : split(kPhrases[phrase], ' ')) {
      const int luck = *rc::gen::resize(100, rc::gen::inRange(0, 1000));
      if (luck % drop_period == 0) continue;
      const auto row = static_cast<std::uint32_t>(profile.ops.size());
      profile.op_infos.push_back({.type = profile.strings.intern(type)});
      profile.ops.push_back(
          {.start = 10 * Nanos{row}, .duration = luck % 30, .info = row, .stream = luck < 50 ? 1U : 0U});
      profile.allocations.push_back(
          {.allocated_at = row, .total_allocated = luck, .name = profile.op_infos.back().type});
    }
  }
  return profile;
}

PROPERTY(Structure, EveryRowBelongsToOnePartAndOneLayerAtMost) {
  const Profile profile = scrambled_profile();
  const Structure structure = find_structure(profile, OpClasses(profile));
  Row next = 0;
  for (const StepStructure& step : structure.steps) {
    for (const Part& part : step.parts) {
      RC_ASSERT(part.rows.begin == next && !part.rows.empty());
      for (const Layer& layer : part.layers) {
        RC_ASSERT(layer.rows.begin == next && next <= layer.mlp_rows.begin);
        RC_ASSERT(layer.mlp_rows.begin <= layer.mlp_rows.end && layer.mlp_rows.end <= layer.rows.end);
        next = layer.rows.end;
      }
      RC_ASSERT(part.layers.empty() || next == part.rows.end);
      next = part.rows.end;
    }
    RC_ASSERT(next == step.rows.end);
  }
  RC_ASSERT(next == profile.ops.size());
}

PROPERTY(Structure, ExposedAndIdleTimeAgreeWithIntervalArithmetic) {
  const Profile profile = scrambled_profile();
  const OpClasses classes(profile);
  const Structure structure = find_structure(profile, classes);
  for (const StepStructure& step : structure.steps) {
    std::array<std::vector<Interval>, 2> spans;
    for (Row row = step.rows.begin; row < step.rows.end; ++row) {
      const Op& op = profile.ops[row];
      spans[classes[op].is_communication()].push_back({op.start, op.end()});
    }
    const IntervalSet computing(spans[0]);
    const IntervalSet communication(spans[1]);
    RC_ASSERT(step.cost.exposed_communication == (communication - computing).total());
    RC_ASSERT(step.cost.idle == step.span.length() - (communication | computing).total());
  }
}

}  // namespace
}  // namespace npuscope::profile
