#include "profile/analysis/op_class.h"

#include <gtest/gtest.h>

#include "profile/analysis/shapes.h"

namespace npuscope::profile {
namespace {

TEST(OpClass, TellsLookalikesApart) {
  const std::vector<std::pair<std::string_view, OpKind>> cases{
      {"AddRmsNormBias", OpKind::norm},
      {"LpNormV2", OpKind::gradient_norm},
      {"BatchNormV3", OpKind::other},
      {"ApplyAdamWV2", OpKind::optimizer},
      {"ApplyRotaryPosEmb", OpKind::rotary},
      {"ApplyTopKTopPWithSorted", OpKind::routing},
      {"RotaryPositionEmbedding", OpKind::rotary},
      {"BroadcastTo", OpKind::other},
      {"GroupedMatmulSwigluQuant", OpKind::matmul},
      {"MatmulReduceScatter", OpKind::matmul_communication},
      {"hcom_allGather_", OpKind::communication},
      {"LogSoftmaxV2", OpKind::loss},
      {"npu::_npu_dtype_cast", OpKind::cast},
      {"aten::addmm", OpKind::matmul},
      {"ampere_bf16_s16816gemm_bf16_128x128_ldg8_relu_f2f_tn", OpKind::matmul},
      {"void flash::flash_fwd_kernel<Flash_fwd_kernel_traits<128>>(Flash_fwd_params)", OpKind::attention},
  };
  for (const auto& [name, kind] : cases) EXPECT_EQ(name_of(classify_name(name).kind), name_of(kind)) << name;
  EXPECT_TRUE(classify_name("LayerNormXBackpropV3").is_backward);
  EXPECT_TRUE(classify_name("hcom_batchSendRecv_").is_point_to_point());
}

TEST(OpClass, FindsTheTypeInAName) {
  EXPECT_EQ(type_in_name("aclnnMatmul_MatMulCommon_MatMulV2"), "MatMulV2");
  EXPECT_EQ(type_in_name("trans_TransData_0"), "TransData");
  EXPECT_EQ(type_in_name("LayerNormV388"), "LayerNormV3");
  EXPECT_EQ(type_in_name("Default/net/attention/RmsNorm-op12"), "RmsNorm");
  EXPECT_EQ(type_in_name("hcom_allReduce__612_4_1"), "hcom_allReduce_");
}

double flops_of(std::string_view type, std::string_view inputs, std::string_view output,
                std::string_view formats = "") {
  Profile profile;
  const StringId format = profile.strings.intern(formats);
  const OpInfo info{.inputs = {profile.strings.intern(inputs), {}, format},
                    .outputs = {profile.strings.intern(output), {}, format}};
  return flop_count(profile, info, classify_name(type));
}

TEST(Shapes, CountFlopsWhicheverWayFactorsAreStored) {
  EXPECT_EQ(flops_of("MatMulV3", "32,48;48,64", "32,64"), 2 * 32 * 48 * 64);
  EXPECT_EQ(flops_of("MatMulV3", "48,32;64,48", "32,64"), 2 * 32 * 48 * 64);
  EXPECT_EQ(flops_of("MatMulV2", "3,2,16,16;4,3,16,16", "4,2,16,16", "FRACTAL_NZ;FRACTAL_NZ"),
            2 * 32 * 48 * 64);
  EXPECT_EQ(flops_of("BatchMatMul", "5,32,48;5,48,64", "5,32,64"), 5 * 2 * 32 * 48 * 64);
  EXPECT_EQ(flops_of("AllGatherMatmul", "8,48;48,64", "32,64"), 2 * 32 * 48 * 64);
  EXPECT_EQ(flops_of("FlashAttentionScore", "64,1,32;64,1,16;64,1,16", "1,2,64,8"), 4 * 64 * 64 * 32);
  EXPECT_EQ(flops_of("MatMulV3", "-1,48;48,64", "-1,64"), 0);
}

}  // namespace
}  // namespace npuscope::profile
