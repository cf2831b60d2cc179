#include "profile/profile.h"

#include <algorithm>
#include <set>

namespace npuscope::profile {

const Counter* Profile::find_counter(std::string_view name) const {
  const auto found = std::ranges::find(counters, name, &Counter::name);
  return found == counters.end() ? nullptr : &*found;
}

std::vector<std::uint32_t> Profile::step_ids() const {
  std::set<std::uint32_t> ids;
  for (const Step& step : steps) ids.insert(step.id);
  for (const StepTime& time : step_times) ids.insert(time.step.value_or(kNone));
  for (const CommunicationOp& op : communication.ops) ids.insert(op.step.value_or(kNone));
  ids.erase(kNone);
  return {ids.begin(), ids.end()};
}

}  // namespace npuscope::profile
