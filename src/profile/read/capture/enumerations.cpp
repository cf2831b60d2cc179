#include "profile/read/capture/enumerations.h"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <string_view>

namespace npuscope::profile::capture {

namespace {

constexpr std::uint32_t kAllOnes = 0xFFFFFFFF;

// Names, separated by spaces, for consecutive numbers.
struct Run {
  std::uint32_t first;
  std::string_view names;
};

std::string name_of(std::uint32_t number, std::initializer_list<Run> runs) {
  const Run* run = nullptr;
  for (const Run& candidate : runs) run = candidate.first <= number ? &candidate : run;
  if (run != nullptr) {
    std::string_view rest = run->names;
    for (std::uint32_t skipped = run->first; skipped < number && !rest.empty(); ++skipped) {
      rest.remove_prefix(std::min(rest.find(' '), rest.size() - 1) + 1);
    }
    if (!rest.empty()) return std::string(rest.substr(0, rest.find(' ')));
  }
  return std::to_string(number);
}

constexpr Run kReserved{255, "RESERVED"};
constexpr Run kInvalid{kAllOnes, "INVALID_TYPE"};

}  // namespace

std::string op_core_name(std::uint32_t number) {
  return name_of(number, {{0,
                           "AI_CORE AI_CPU AI_VECTOR_CORE WRITE_BACK MIX_AIC MIX_AIV FFTS_PLUS DSA_SQE DVPP "
                           "COMMUNICATION FUSION INVALID"}});
}

std::string data_type_name(std::uint32_t number) {
  return name_of(
      number, {{0, "FLOAT FLOAT16 INT8 INT32 UINT8"},
               {6,
                "INT16 UINT16 UINT32 INT64 UINT64 DOUBLE BOOL STRING DUAL_SUB_INT8 DUAL_SUB_UINT8 COMPLEX64 "
                "COMPLEX128 "
                "QINT8 QINT16 QINT32 QUINT8 QUINT16 RESOURCE STRING_REF DUAL"},
               {26,
                "DT_VARIANT DT_BF16 DT_UNDEFINED DT_INT4 DT_UINT1 DT_INT2 DT_UINT2 DT_COMPLEX32 DT_HIFLOAT8 "
                "DT_FLOAT8_E5M2 DT_FLOAT8_E4M3FN DT_FLOAT8_E8M0 DT_FLOAT6_E3M2 DT_FLOAT6_E2M3 DT_FLOAT4_E2M1 "
                "DT_FLOAT4_E1M2 DT_MAX"},
               {229,
                "NUMBER_TYPE_BEGIN_ BOOL_ INT_ INT8_ INT16_ INT32_ INT64_ UINT_ UINT8_ UINT16_ UINT32_ "
                "UINT64_ FLOAT_ "
                "FLOAT16_ FLOAT32_ FLOAT64_ COMPLEX_ NUMBER_TYPE_END_"},
               {kAllOnes, "UNDEFINED"}});
}

std::string format_name(std::uint32_t word) {
  if (word == kAllOnes) return "UNDEFINED";
  const std::string name = name_of(
      word & 0xFF,
      {{0, "NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0"},
       {10,
        "FRACTAL_DECONV_TRANSPOSE FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN "
        "FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK"},
       {20,
        "HASHTABLE_LOOKUP_LOOKUPS HASHTABLE_LOOKUP_KEYS HASHTABLE_LOOKUP_VALUE HASHTABLE_LOOKUP_OUTPUT "
        "HASHTABLE_LOOKUP_HITS C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ"},
       {30,
        "NCDHW DHWCN NDC1HWC0 FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G"},
       {40, "RESERVED ALL NULL ND_RNN_BIAS FRACTAL_ZN_RNN NYUV NYUV_A NCL FRACTAL_Z_WINO C1HWC0"},
       {50, "FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2 FRACTAL_NZ_C0_4 FRACTAL_NZ_C0_8 END"},
       {200, "UNKNOWN_ DEFAULT_ NC1KHKWHWC0_ ND_ NCHW_ NHWC_ HWCN_ NC1HWC0_ FRAC_Z_ C1HWNCOC0_"},
       {210,
        "FRAC_NZ_ NC1HWC0_C04_ FRACTAL_Z_C04_ NDHWC_ FRACTAL_ZN_LSTM_ FRACTAL_ZN_RNN_ ND_RNN_BIAS_ NDC1HWC0_ "
        "NCDHW_ FRACTAL_Z_3D_ DHWNC_ DHWCN_"},
       {255, "MAX"}});
  const std::uint32_t variant = word >> 8 & 0xFFFF;
  return variant == 0 ? name : name + ':' + std::to_string(variant);
}

std::string subtask_type_name(std::uint32_t number) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"AIC", "AIV", "", "Notify Wait", "Notify Record", "Write Value", "MIX_AIC", "MIX_AIV", "SDMA",
       "Data Context", "Invalidate Data Context", "Writeback Data Context", "AI_CPU", "Load Context", "",
       "DSA"});
  return number < kNames.size() && !kNames[number].empty() ? std::string(kNames[number])
                                                           : std::to_string(number);
}

std::string runtime_task_name(std::uint32_t number) {
  return name_of(number, {{0, "KERNEL_AICORE KERNEL_AICPU EVENT_RECORD EVENT_WAIT"},
                          {5, "MEMCPY_ASYNC MAINTENANCE"},
                          {13, "MODEL_EXECUTE"},
                          {27, "DYNAMIC_ENABLE DYNAMIC_DISABLE"},
                          {50, "STARS_COMMON"},
                          {52, "FFTS_PLUS"},
                          {64, "PROFILING_ENABLE PROFILING_DISABLE KERNEL_AIVEC"},
                          {98, "FLIP_TASK"},
                          {108, "KERNEL_MIX_AIC KERNEL_MIX_AIV"}});
}

std::string module_name(std::uint32_t number) {
  const std::string name = name_of(
      number, {{0, "SLOG IDEDD SCC HCCL FMK CCU DVPP RUNTIME CCE HDC DRV NET"},
               {22, "DEVMM KERNEL LIBMEDIA CCECPU"},
               {27, "ROS HCCP ROCE TEFUSION PROFILING DP APP TS TSDUMP AICPU LP TDT FE MD MB ME IMU IMP GE"},
               {47, "CAMERA ASCENDCL TEEOS ISP SIS HSM DSS PROCMGR BBOX AIVECTOR TBE FV"},
               {60,
                "TUNE HSS FFTS OP UDF HICAID TSYNC AUDIO TPRT ASCENDCKERNEL ASYS ATRACE RTC SYSMONITOR AML "
                "ADETECT MBUFF CUSTOM"}});
  return name == std::to_string(number) ? "other" : name;
}

std::string communication_data_type_name(std::uint32_t number) {
  return name_of(number,
                 {{0, "INT8 INT16 INT32 FP16 FP32 INT64 UINT64 UINT8 UINT16 UINT32 FP64 BFP16 INT128"},
                  {14, "HIF8 FP8E4M3 FP8E5M2 FP8E8M0"},
                  kReserved,
                  kInvalid});
}

std::string link_name(std::uint32_t number) {
  return name_of(number,
                 {{0, "ON_CHIP HCCS PCIE ROCE SIO HCCS_SW STANDARD_ROCE UB UBoE"}, kReserved, kInvalid});
}

std::string transport_name(std::uint32_t number) {
  return name_of(number, {{0, "SDMA RDMA LOCAL UB ROCE"}, kReserved, kInvalid});
}

std::string rdma_kind_name(std::uint32_t number) {
  return name_of(number, {{0, "RDMA_SEND_NOTIFY RDMA_SEND_PAYLOAD"}, kReserved, kInvalid});
}

}  // namespace npuscope::profile::capture
