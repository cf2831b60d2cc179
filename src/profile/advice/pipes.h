#pragma once

#include <array>
#include <string_view>

// The counters that tell how busy a core's pipes were, in the spellings of all chips and releases.
namespace npuscope::profile::advice {

inline constexpr auto kCubeCounters =
    std::to_array<std::string_view>({"aic_mac_ratio", "mac_ratio", "mac_exe_ratio"});
inline constexpr auto kVectorCounters =
    std::to_array<std::string_view>({"aiv_vec_ratio", "vec_ratio", "vec_exe_ratio"});
// Loads from and stores to device memory.
inline constexpr auto kMemoryCounters = std::to_array<std::string_view>(
    {"aic_mte2_ratio", "aic_fixpipe_ratio", "aiv_mte2_ratio", "aiv_mte3_ratio", "mte2_ratio", "mte3_ratio",
     "mte2_exe_ratio", "mte3_exe_ratio"});

}  // namespace npuscope::profile::advice
