#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "profile/profile.h"
#include "profile/read/capture/metric_sets.h"
#include "profile/read/capture/side.h"
#include "profile/read/capture/task_ids.h"

namespace npuscope::profile::capture {

inline constexpr std::size_t kMostEvents = 10;

// The counts of one kind of core during one task, whichever chip recorded them.
struct CounterRecord {
  TaskId id;
  std::uint32_t context = kNone;
  CoreKind core = CoreKind::cube;
  // One block on the other kind of core of a mixed kernel. Its blocks add up to that side's counts.
  bool is_block = false;
  bool has_overflowed = false;
  // Older chips record no time.
  std::optional<Nanos> end;
  // Where the chip measures it, or records how many blocks ran.
  std::optional<Nanos> duration;
  std::optional<std::uint32_t> blocks;
  std::uint64_t cycles = 0;
  std::array<std::uint64_t, kMostEvents> counts{};
};

// The series that holds a chip's counters.
std::string_view counter_series(const Chip& chip);

void for_each_counter_record(const Side& device, IdPacking packing, Losses& losses,
                             const std::function<void(const CounterRecord&)>& visit);

// The changes of the cores' frequency, by time.
std::vector<FrequencySample> read_frequencies(const Side& device, double nominal_mhz, Losses& losses);

}  // namespace npuscope::profile::capture
