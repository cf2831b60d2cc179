#include "profile/profile.h"

#include <algorithm>

namespace npuscope::profile {

const Counter* Profile::find_counter(std::string_view name) const {
  const auto found = std::ranges::find(counters, name, &Counter::name);
  return found == counters.end() ? nullptr : &*found;
}

}  // namespace npuscope::profile
