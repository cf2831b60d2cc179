#pragma once

#include <cmath>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "profile/settings.h"

// How the communication files and their database form spell steps, groups and figures.
namespace npuscope::profile {

// "step13"; a run without steps has "step".
inline std::optional<std::uint32_t> parse_step(std::string_view key) {
  constexpr std::string_view kPrefix = "step";
  return parse_number<std::uint32_t>(key.substr(key.starts_with(kPrefix) ? kPrefix.size() : 0));
}

// A group is given by its hash or by its id.
inline std::uint64_t parse_group(std::string_view group) {
  const auto hash = parse_number<std::uint64_t>(group);
  return hash ? *hash : group_hash_of(group);
}

// A time, a size or a count; 0 for what can only be damage.
inline double possible_amount(double amount) {
  constexpr double kLargest = 1e12;
  return std::abs(amount) <= kLargest ? amount : 0;
}

}  // namespace npuscope::profile
