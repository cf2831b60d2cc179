#include "profile/framework.h"

#include <map>

namespace npuscope::profile {

std::vector<GradientPair> gradient_pairs(const Profile& profile) {
  if (!profile.framework) return {};
  const std::vector<HostEvent>& events = profile.host_events;
  std::map<std::int64_t, GradientPair> by_number;
  for (std::uint32_t index = 0; index < events.size(); ++index) {
    const EventDetails& details = profile.framework->events[index];
    if (events[index].kind != HostEventKind::op || details.id < 0) continue;
    GradientPair& pair = by_number[details.id];
    std::uint32_t& last = details.origin == 0 ? pair.forward : pair.backward;
    if (last == kNone || events[last].start < events[index].start) last = index;
  }
  std::vector<GradientPair> pairs;
  for (const auto& [number, pair] : by_number) {
    if (pair.forward != kNone && pair.backward != kNone) pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace npuscope::profile
