#include "profile/read/framework/links.h"

#include "base/hash_map.h"
#include "base/parallel.h"
#include "base/text.h"
#include "profile/call_level.h"

namespace npuscope::profile::framework {

namespace {

constexpr std::size_t kOpsInATask = 1 << 14;

// A collective's copies have its own launch as their call, and count through its operator.
bool is_issued_alone(const Profile& profile, const Task& task) {
  if (task.info != kNone || task.call == kNone || task.has_subtasks) return false;
  const Call& call = profile.calls[task.call];
  return call.level == kAclLevel && (task.copy != kNone || contains(profile.strings[call.name], "Event"));
}

}  // namespace

TaskQueue::TaskQueue(const std::vector<HostEvent>& events, std::vector<EventDetails>& details)
    : events_(events),
      details_(details),
      dequeues_(events, [](const HostEvent& event) { return event.kind == HostEventKind::dequeue; }) {
  HashMap<std::int64_t, std::uint32_t> enqueues;
  for (std::uint32_t index = 0; index < events.size(); ++index) {
    if (events[index].kind == HostEventKind::enqueue) enqueues[details[index].id] = index;
  }
  for (std::uint32_t index = 0; index < events.size(); ++index) {
    if (events[index].kind != HostEventKind::dequeue) continue;
    if (const auto found = enqueues.find(details[index].id); found != enqueues.end())
      details[index].enqueue = found->second;
  }
}

std::optional<HostPlace> TaskQueue::origin(HostPlace place) const {
  const auto dequeue = dequeues_.innermost(place);
  if (!dequeue || details_[*dequeue].enqueue == kNone) return std::nullopt;
  const HostEvent& enqueue = events_[details_[*dequeue].enqueue];
  return HostPlace{enqueue.thread, enqueue.start};
}

void link_launches(const TaskQueue& queue, Profile& profile, Framework& framework) {
  const Nesting operators = framework_ops(profile);
  const auto launch_of = [&](const auto& work) {
    // A replayed graph's calls are those that built it, perhaps many steps before.
    if (work.call == kNone || work.model != kNone) return Launch();
    const HostPlace call{profile.calls[work.call].thread, profile.calls[work.call].start};
    const HostPlace place = queue.origin(call).value_or(call);
    return Launch{place.time, operators.innermost(place)};
  };
  profile.launches.resize(profile.ops.size());
  parallel_ranges(profile.ops.size(), kOpsInATask, [&](std::size_t row, std::size_t end) {
    for (; row < end; ++row) profile.launches[row] = launch_of(profile.ops[row]);
  });
  for (std::uint32_t row = 0; row < profile.tasks.size(); ++row) {
    if (!is_issued_alone(profile, profile.tasks[row])) continue;
    if (const auto event = launch_of(profile.tasks[row]).event) framework.tasks.push_back({row, *event});
  }

  std::vector<HostStep> steps = marked_steps(profile);
  if (steps.empty() || profile.is_one_iteration) return;
  // The user's steps take the place of a graph model's iterations.
  profile.steps.clear();
  add_host_steps(std::move(steps), profile);
}

}  // namespace npuscope::profile::framework
