#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace npuscope::profile::capture {

// No record is shorter.
inline constexpr std::size_t kHeadBytes = 16;
inline constexpr std::size_t kLongestRecord = 1 << 16;
using Head = Record<kHeadBytes>;

// How to tell where the records of a series begin.
struct Framing {
  // The size of the record that starts with `head`, or 0 if none can.
  std::size_t (*size_of)(Head head);
  // A stricter test for finding the way back after damage. Null if the records have no mark to look for.
  bool (*is_likely)(Head head);
};

inline bool has_host_magic(Head head) { return head.get<std::uint16_t, 0>() == 0x5A5A; }
inline bool has_device_magic(Head head) { return head.get<std::uint16_t, 2>() == 0x6BD3; }

inline bool is_likely_host_record(Head head) {
  const auto level = head.get<std::uint16_t, 2>();
  return has_host_magic(head) && level != 0 && level % 500 == 0;
}

// The task scheduler's records have no magic number, but a small tag and their own size.
inline bool is_likely_scheduler_record(Head head) {
  const auto tag = head.get<std::uint8_t, 1>();
  return head.get<std::uint8_t, 0>() <= 1 && tag > 0 && tag < 32;
}

template <std::size_t Size>
inline constexpr Framing kHostFraming{[](Head head) { return has_host_magic(head) ? Size : 0; },
                                      is_likely_host_record};

inline constexpr std::size_t kHostHeaderBytes = 24;
inline constexpr Framing kVariableHostFraming{
    [](Head head) -> std::size_t {
      const std::size_t size = kHostHeaderBytes + head.get<std::uint32_t, 12>();
      return has_host_magic(head) && size <= kLongestRecord ? size : 0;
    },
    is_likely_host_record};

template <std::size_t Size>
inline constexpr Framing kDeviceFraming{[](Head head) { return has_device_magic(head) ? Size : 0; },
                                        has_device_magic};

inline constexpr Framing kSchedulerFraming{[](Head head) -> std::size_t {
                                             const std::size_t size = head.get<std::uint16_t, 2>();
                                             return size >= kHeadBytes && size <= 256 && size % 8 == 0 ? size
                                                                                                       : 0;
                                           },
                                           is_likely_scheduler_record};

template <std::size_t Size>
inline constexpr Framing kUnmarkedFraming{[](Head) { return Size; }, nullptr};

}  // namespace npuscope::profile::capture
