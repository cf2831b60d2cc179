#include "profile/read/capture/chip.h"

#include <algorithm>
#include <array>

namespace npuscope::profile::capture {

namespace {

using enum TaskLog;
using enum CounterFamily;

constexpr auto kHwtsTypes = std::to_array<std::string_view>(
    {"AI_CORE", "AI_CPU", "AIV_SQE", "PLACE_HOLDER_SQE", "EVENT_RECORD_SQE", "EVENT_WAIT_SQE",
     "NOTIFY_RECORD_SQE", "NOTIFY_WAIT_SQE", "WRITE_VALUE_SQE", "SDMA_SQE", "MAX_SQE"});

constexpr auto kStarsTypes = std::to_array<std::string_view>(
    {"AI_CORE",          "AI_CPU",         "AIV_SQE",           "PLACE_HOLDER_SQE",
     "EVENT_RECORD_SQE", "EVENT_WAIT_SQE", "NOTIFY_RECORD_SQE", "NOTIFY_WAIT_SQE",
     "WRITE_VALUE_SQE",  "VQ6_SQE",        "TOF_SQE",           "SDMA_SQE",
     "VPC_SQE",          "JPEGE_SQE",      "JPEGD_SQE",         "DSA_SQE",
     "ROCCE_SQE",        "PCIE_DMA_SQE",   "HOST_CPU_SQE",      "CDQM_SQE",
     "C_CORE_SQE"});

constexpr auto kStarsV6Types = std::to_array<std::string_view>({"AI_CORE",
                                                                "AIV_SQE",
                                                                "FUSION",
                                                                "PLACE_HOLDER_SQE",
                                                                "AICPU_H",
                                                                "AICPU_D",
                                                                "NOTIFY_RECORD_SQE",
                                                                "NOTIFY_WAIT_SQE",
                                                                "WRITE_VALUE_SQE",
                                                                "UBDMA",
                                                                "ASYNCDMA",
                                                                "SDMA_SQE",
                                                                "VPC_SQE",
                                                                "JPEGE_SQE",
                                                                "JPEGD_SQE",
                                                                "CMO_SQE",
                                                                "CCU_SQE",
                                                                "",
                                                                "",
                                                                "",
                                                                "CONDITION_SQE",
                                                                "END_SQE"});

constexpr auto kChips = std::to_array<Chip>({
    {0, "Ascend 310", task_states, ascend310, kHwtsTypes, /*logs_flips=*/false},
    {1, "Ascend 910A", hwts, ascend910a, kHwtsTypes, /*logs_flips=*/true, /*times_ai_cpu_by_state=*/true},
    {2, "Ascend (chip v3.1)", hwts, ascend310p, kHwtsTypes, /*logs_flips=*/false},
    {3, "Ascend (chip v3.2)", hwts, ascend310p, kHwtsTypes},
    {4, "Ascend 310P", hwts, ascend310p, kHwtsTypes},
    {.platform_version = 5,
     .name = "Ascend 910B/A2/A3",
     .task_types = kStarsTypes,
     .has_python_tables = false},
    {7, "Ascend 310B", stars, ascend310b, kStarsTypes},
    {8, "Ascend (chip v1.1.2)", stars, ascend310b, kStarsTypes},
    {11, "Ascend (chip v1.1.3)", stars, ascend310b, kStarsTypes, /*logs_flips=*/false},
    {15, "Ascend 950", stars_v6, ascend950, kStarsV6Types, /*logs_flips=*/false, false,
     /*has_python_tables=*/false},
    {16, "Ascend (chip v6.2)", stars_v6, ascend950, kStarsV6Types, /*logs_flips=*/false, false,
     /*has_python_tables=*/false},
});

}  // namespace

const Chip* find_chip(std::int64_t platform_version) {
  const auto found = std::ranges::find(kChips, platform_version, &Chip::platform_version);
  return found == kChips.end() ? nullptr : &*found;
}

}  // namespace npuscope::profile::capture
