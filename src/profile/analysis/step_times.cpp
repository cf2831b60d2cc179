#include "profile/analysis/step_times.h"

#include <algorithm>
#include <span>

#include "profile/analysis/overlap.h"

namespace npuscope::profile {

namespace {

StepTime time_within(const Profile& profile, const Overlap& overlap, Interval window) {
  const TimeSplit split = overlap.split(window);
  StepTime time{.device = overlap.device,
                .computing = split.computing,
                .communication = split.communication,
                .exposed_communication = split.exposed,
                .free = split.free};
  const auto first_from = [&](Nanos start) {
    return std::ranges::lower_bound(profile.ops, std::pair(overlap.device, start), {},
                                    [](const Op& op) { return std::pair(op.device, op.start); });
  };
  for (const Op& op : std::span(first_from(window.start), first_from(window.end))) {
    if (profile.strings[profile.info(op).name].starts_with("hcom_receive")) time.receiving += op.duration;
  }
  time.stage = std::max<Nanos>(split.span - time.receiving, 0);
  return time;
}

// From the framework's first operator.
std::optional<Nanos> time_to_first_op(const Profile& profile, std::uint32_t device) {
  const auto first = std::ranges::lower_bound(profile.ops, device, {}, &Op::device);
  if (first == profile.ops.end() || first->device != device) return std::nullopt;
  std::optional<Nanos> longest;
  for (const HostEvent& event : profile.host_events) {
    if (event.kind == HostEventKind::op)
      longest = std::max(longest, std::optional(first->start - event.start));
  }
  return longest;
}

}  // namespace

std::vector<StepTime> step_times_of(const Profile& profile) {
  if (!profile.step_times.empty()) return profile.step_times;
  std::vector<StepTime> times;
  for (const Overlap& overlap : overlap_by_device(profile)) {
    const auto steps = std::ranges::equal_range(profile.steps, overlap.device, {}, &Step::device);
    if (steps.empty()) {
      times.push_back(time_within(profile, overlap, overlap.span));
      times.back().preparing = time_to_first_op(profile, overlap.device);
    }
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      const Nanos host_end = step->host_span ? step->host_span->end : 0;
      const Nanos end = step + 1 == steps.end() ? std::max(step->span.end, host_end) : (step + 1)->span.start;
      StepTime& time = times.emplace_back(time_within(profile, overlap, {step->span.start, end}));
      time.step = step->id;
      if (step->host_span) time.preparing = step->span.start - step->host_span->start;
    }
  }
  return times;
}

}  // namespace npuscope::profile
