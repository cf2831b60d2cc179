#pragma once

#include <cstdint>
#include <optional>

#include "synth/capture/capture_job.h"

namespace npuscope::synth {

// Times in a made-up capture count from its beginning, in multiples of both clocks' ticks.
inline constexpr Nanos kCaptureBegin = 1'790'000'000'000'000'000;
inline constexpr Nanos kTick = 20;
inline constexpr double kCoreMhz = 1800;
inline constexpr std::uint32_t kCubeCores = 20;
inline constexpr std::uint32_t kVectorCores = 40;

std::uint64_t host_ticks(Nanos time);
std::uint64_t device_ticks(Nanos time);

// Writes info.json, sample.json and the clocks' files of the host, or of a device.
void write_metadata(const CaptureJob& job, std::optional<std::int64_t> device, Nanos end,
                    const std::filesystem::path& folder, OutputSet& outputs);

}  // namespace npuscope::synth
