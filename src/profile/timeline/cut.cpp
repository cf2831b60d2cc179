#include "profile/timeline/cut.h"

namespace npuscope::profile::timeline {

Cut cut_to_step(const Profile& profile, std::uint32_t step) {
  Cut cut;
  for (const Step& marked : profile.steps) {
    if (marked.id != step) continue;
    widen(cut.step_on_device, marked.span);
    if (marked.host_span) widen(cut.step_on_host, *marked.host_span);
  }
  for (const Op& op : profile.ops) {
    if (op.step != step) continue;
    widen(cut.step_on_device, {op.start, std::max(op.end(), op.start + 1)});
    if (op.call == kNone) continue;
    const Call& call = profile.calls[op.call];
    widen(cut.step_on_host, {call.start, std::max(call.end(), call.start + 1)});
  }
  if (!cut.step_on_device) cut.step_on_device.emplace();
  if (!cut.step_on_host) cut.step_on_host = cut.step_on_device;
  return cut;
}

}  // namespace npuscope::profile::timeline
