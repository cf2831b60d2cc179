#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/losses.h"
#include "base/time.h"

// Streams the events of a Chrome trace of any size, plain or compressed, whole or cut.
namespace npuscope::profile::trace {

// The arguments that a reader uses.
enum class Arg : std::uint8_t {
  level,
  item,
  task_type,
  task_id,
  model,
  algorithm,
  mhz,
  correlation,
  device,
  stream,
  input_dims,
  input_types,
  group,
  bytes,
  address,
  device_type,
  total_allocated,
  total_reserved,
  count,
};

// Strings come without their quotes; other values as JSON spells them. What is absent is empty.
struct TraceEvent {
  std::string_view phase, name, category, process, thread, id;
  std::optional<Nanos> time;
  std::optional<Nanos> duration;
  std::array<std::string_view, static_cast<std::size_t>(Arg::count)> args;

  std::string_view operator[](Arg arg) const { return args[static_cast<std::size_t>(arg)]; }
};

// Calls `visit` for each event in order; its views last for the call. It returns false for a malformed
// event. Those, and a cut tail, become losses. Returns the text before the events.
std::string for_each_event(const std::filesystem::path& path, Losses& losses,
                           const std::function<bool(const TraceEvent&)>& visit);

}  // namespace npuscope::profile::trace
