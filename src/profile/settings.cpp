#include "profile/settings.h"

#include <algorithm>

namespace npuscope::profile {

const Group* Settings::find_group(std::uint64_t hash) const {
  const auto found = std::ranges::find(groups, hash, &Group::hash);
  return found == groups.end() ? nullptr : &*found;
}

std::uint64_t group_hash_of(std::string_view id) {
  constexpr std::uint32_t kHighMultiplier = 29;
  constexpr std::uint32_t kLowMultiplier = 131;
  std::uint32_t high = 0;
  std::uint32_t low = 0;
  for (const unsigned char letter : id) {
    high = high * kHighMultiplier + letter;
    low = low * kLowMultiplier + letter;
  }
  return std::uint64_t{high} << 32 | low;
}

}  // namespace npuscope::profile
