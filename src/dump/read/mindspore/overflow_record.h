#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace npuscope::dump::mindspore {

// What the device wrote about an operator that overflowed.
struct DeviceOverflow {
  std::uint32_t task = 0;
  std::uint32_t stream = 0;
  // "AI Core: floating-point arithmetic".
  std::string cause;
};

// Decodes the payload of an Opdebug file, of the old or the new kind. Nothing unless it reports an overflow.
std::optional<DeviceOverflow> read_overflow_payload(std::string_view payload);

}  // namespace npuscope::dump::mindspore
