#include "profile/read/framework/one_step.h"

#include <fmt/format.h>

#include "base/error.h"
#include "profile/read/capture/steps.h"
#include "profile/read/host_links.h"

namespace npuscope::profile::framework {

namespace {

bool holds(Interval span, Nanos time) { return time >= span.start && time <= span.end; }

// A dequeue goes with its enqueue, however late it comes.
void keep_events(Interval span, Profile& profile, Framework& framework) {
  std::vector<HostEvent> events;
  std::vector<EventDetails> details;
  for (std::uint32_t index = 0; index < framework.events.size(); ++index) {
    const std::uint32_t enqueue = framework.events[index].enqueue;
    if (!holds(span, profile.host_events[enqueue == kNone ? index : enqueue].start)) continue;
    events.push_back(profile.host_events[index]);
    details.emplace_back(framework.events[index]).enqueue = kNone;
  }
  profile.host_events = std::move(events);
  framework.events = std::move(details);
}

}  // namespace

void keep_step(std::uint32_t id, Profile& profile, Framework& framework) {
  const std::vector<HostStep> steps = marked_steps(profile);
  const auto step = std::ranges::find(steps, id, &HostStep::id);
  if (step == steps.end()) {
    throw usage_error(fmt::format("{}: has no step {}; its steps are {} to {}", profile.path.native(), id,
                                  steps.front().id, steps.back().id));
  }
  capture::keep_ops(profile, [id](const Op& op) { return op.step == id; });
  std::erase_if(profile.steps, [id](const Step& other) { return other.id != id; });
  std::erase_if(profile.tasks, [&](const Task& task) {
    const auto own = std::ranges::find(profile.steps, task.device, &Step::device);
    return own == profile.steps.end() || !holds(own->span, task.start);
  });
  keep_events(step->span, profile, framework);
  // The step's last launches may come after it has ended on the framework's thread.
  Interval calls = step->span;
  for (const HostEvent& event : profile.host_events) {
    if (event.kind == HostEventKind::dequeue) calls.end = std::max(calls.end, event.end());
  }
  for (Call& call : profile.calls) call.is_early |= !holds(calls, call.start);
  framework.tasks.clear();
}

}  // namespace npuscope::profile::framework
