#include "profile/settings.h"

#include <algorithm>

#include "base/polynomial_hash.h"

namespace npuscope::profile {

const Group* Settings::find_group(std::uint64_t hash) const {
  const auto found = std::ranges::find(groups, hash, &Group::hash);
  return found == groups.end() ? nullptr : &*found;
}

std::uint64_t group_hash_of(std::string_view id) { return polynomial_hash(id); }

}  // namespace npuscope::profile
