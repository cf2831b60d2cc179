#pragma once

#include <cstdint>
#include <string_view>

namespace npuscope {

// Two 32-bit polynomial hashes side by side, as CANN makes a number of a group's name.
constexpr std::uint64_t polynomial_hash(std::string_view text) {
  constexpr std::uint32_t kHighMultiplier = 29;
  constexpr std::uint32_t kLowMultiplier = 131;
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  for (const unsigned char letter : text) {
    high = high * kHighMultiplier + letter;
    low = low * kLowMultiplier + letter;
  }
  return std::uint64_t{high} << 32 | low;
}

}  // namespace npuscope
