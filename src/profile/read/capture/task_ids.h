#pragma once

#include <cstdint>

#include "base/bytes.h"
#include "profile/read/capture/chip.h"

namespace npuscope::profile::capture {

struct TaskId {
  std::uint32_t stream = 0;
  std::uint32_t task = 0;
};

// The stream of a task whose records name none, until the host's record tells.
inline constexpr std::uint32_t kUnknownStream = 0xFFFF;
inline constexpr std::uint32_t kNarrowStreamMask = 0x7FF;

// Unpacks the two 16-bit words that hold a device record's stream and task id, which may have traded bits.
class IdPacking {
 public:
  IdPacking(const Chip& chip, bool has_wide_streams)
      : is_unique_(chip.has_unique_task_ids()), is_wide_(has_wide_streams) {}

  TaskId unpack(std::uint32_t words, bool may_trade = true) const {
    if (is_unique_) return {kUnknownStream, words};
    const std::uint32_t first = words & 0xFFFF;
    const std::uint32_t second = words >> 16;
    if (is_wide_) {
      if (!may_trade || (first & 0x8000) == 0) return {first & 0x7FFF, second};
      return {second & 0x7FFF, (second & 0x8000) | (first & 0x7FFF)};
    }
    if ((first & 0x1000) != 0) return {first & kNarrowStreamMask, (first & 0xE000) | (second & 0x1FFF)};
    if ((first & 0x2000) != 0) return {second & kNarrowStreamMask, (second & 0xF000) | (first & 0xFFF)};
    return {first & kNarrowStreamMask, second};
  }

 private:
  bool is_unique_;
  bool is_wide_;
};

}  // namespace npuscope::profile::capture
