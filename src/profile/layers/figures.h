#pragma once

#include <optional>

#include "profile/layers/rank_layers.h"

// Results in the units in which they are shown, and absent where they are not known.
namespace npuscope::profile {

inline constexpr double kBytesPerMegabyte = 1 << 20;

inline double megabytes(std::int64_t bytes) { return static_cast<double>(bytes) / kBytesPerMegabyte; }

inline std::optional<double> megabytes(const std::optional<MemoryUse>& memory,
                                       std::int64_t MemoryUse::* field) {
  return memory ? std::optional(megabytes(*memory.*field)) : std::nullopt;
}

inline std::optional<double> teraflops(double flops, Nanos time) {
  return flops > 0 && time > 0 ? std::optional(flops / static_cast<double>(time) / 1e3) : std::nullopt;
}

inline std::optional<std::uint32_t> stage_of(const RankLayers& rank) {
  return rank.place ? std::optional(rank.place->stage) : std::nullopt;
}

inline std::optional<double> peak_of(const RankLayers& rank) {
  return rank.peak_allocated ? std::optional(megabytes(*rank.peak_allocated)) : std::nullopt;
}

}  // namespace npuscope::profile
