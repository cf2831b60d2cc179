#pragma once

#include <cstdint>
#include <optional>

#include "base/string_pool.h"
#include "base/time.h"

// Device memory, in bytes. The times are the host's, which runs ahead of the device: match memory to
// operators by order or through their launches, never by their start on the device.
namespace npuscope::profile {

// One block that the framework's allocator handed out: a row of operator_memory.
struct Allocation {
  // Absent if that happened outside the profile.
  std::optional<Nanos> allocated_at;
  std::optional<Nanos> released_at;
  std::int64_t bytes = 0;
  // The allocator's totals just after the allocation; 0 when unknown.
  std::int64_t total_allocated = 0;
  std::int64_t total_reserved = 0;
  // The framework's operator, such as "aten::empty"; the graph engine's start with "cann::".
  StringId name{};
};

// A row of memory_record.
struct MemorySample {
  Nanos time = 0;
  // 0 when unknown.
  std::int64_t allocated = 0;
  std::int64_t reserved = 0;
  // "PTA" (the framework's allocator, on a GPU too), "GE", "PTA+GE", "WORKSPACE", or "APP" (the whole
  // process, which has only `reserved`).
  StringId component{};
};

}  // namespace npuscope::profile
