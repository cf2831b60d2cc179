#pragma once

#include <cstdint>

#include "base/intervals.h"

namespace npuscope::synth {

// The runtime's numbers for kinds of task.
enum class TaskKind : std::uint8_t {
  cube = 0,
  ai_cpu = 1,
  copy = 5,
  notify_wait = 14,
  vector = 66,
  flip = 98,
  mixed_cube = 108,
  mixed_vector = 109,
};

// One task on one stream, as both the host and the device know it.
struct StreamTask {
  TaskKind kind = TaskKind::vector;
  std::uint16_t device = 0;
  std::uint16_t stream = 0;
  // How often the stream's ids have wrapped.
  std::uint16_t flips = 0;
  std::uint32_t id = 0;
  std::uint32_t blocks = 0;

  bool is_mixed() const { return kind == TaskKind::mixed_cube || kind == TaskKind::mixed_vector; }
  bool is_cube_led() const { return kind == TaskKind::cube || kind == TaskKind::mixed_cube; }
  bool has_counters() const { return is_mixed() || kind == TaskKind::cube || kind == TaskKind::vector; }
};

// A mixed kernel has this many blocks on its other kind of core for each of its own.
inline constexpr std::uint32_t kMixRatio = 2;

}  // namespace npuscope::synth
