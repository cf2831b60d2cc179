#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/value.h"
#include "profile/profile.h"

// What torch_npu's own records say beyond the parts that every kind of profile has.
namespace npuscope::profile {

// Ends each tensor of a list, and each frame of a stack, but the last.
inline constexpr std::string_view kItemSeparator = ";\r\n";

struct EventDetails {
  // An operator's sequence number, negative for none; the correlation id of a queue's event; the id of a
  // Python call.
  std::int64_t id = -1;
  // The forward thread of a backward operator, else 0; the id of a Python call's caller.
  std::int64_t origin = 0;
  StringId types{};
  StringId shapes{};
  StringId stack{};
  StringId modules{};
  StringId flops{};
  // Which of the modules of its class a Python call runs.
  std::uint32_t instance = kNone;
  // For a dequeue, its enqueue in `host_events`.
  std::uint32_t enqueue = kNone;
  // The program marked it, as with record_function.
  bool is_user_range = false;
};

struct PoolTotals {
  std::int64_t allocated = 0;
  std::int64_t reserved = 0;
  std::optional<std::int64_t> active;
};

struct SampleDetails {
  std::optional<std::int64_t> active;
  std::optional<std::int64_t> stream;
  std::uint32_t device = 0;
};

// Its sample is that of the allocation.
struct AllocationDetails : SampleDetails {
  // When no stream used the block any more.
  std::optional<Nanos> inactive_at;
  std::optional<PoolTotals> after_release;
};

// A copy, or an event's record or wait, that a framework operator queued.
struct IssuedTask {
  // In `tasks` and `host_events`.
  std::uint32_t task = 0;
  std::uint32_t event = 0;
};

struct Framework {
  std::uint32_t process_id = 0;
  // The CPU was profiled, but its records are gone. Older releases delete them after parsing.
  bool has_lost_records = false;
  // profiler_metadata.json.
  Value metadata;
  // By index in `host_events`, `memory_samples` and `allocations`.
  std::vector<EventDetails> events;
  std::vector<SampleDetails> samples;
  std::vector<AllocationDetails> allocations;
  std::vector<IssuedTask> tasks;
};

// An operator of the forward pass and the one that differentiates it, in `host_events`.
struct GradientPair {
  std::uint32_t forward = kNone;
  std::uint32_t backward = kNone;
};

// By sequence number. Where operators share one, the last to start counts.
std::vector<GradientPair> gradient_pairs(const Profile& profile);

}  // namespace npuscope::profile
