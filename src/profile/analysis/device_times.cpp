#include "profile/analysis/device_times.h"

#include <algorithm>

#include "profile/framework.h"

namespace npuscope::profile {

namespace {

// The operators by start, an enclosing one first.
std::vector<std::uint32_t> operators_by_start(const std::vector<HostEvent>& events) {
  std::vector<std::uint32_t> order;
  for (std::uint32_t index = 0; index < events.size(); ++index) {
    if (events[index].kind == HostEventKind::op) order.push_back(index);
  }
  std::ranges::stable_sort(order, {}, [&](std::uint32_t index) { return events[index].start; });
  return order;
}

// Each row's caller, which is an earlier row, or kNone.
std::vector<std::uint32_t> callers_of(const Profile& profile, const std::vector<OperatorTimes>& rows) {
  const auto event_of = [&](std::uint32_t row) -> const HostEvent& {
    return profile.host_events[rows[row].event];
  };
  std::map<std::uint32_t, std::vector<std::uint32_t>> stacks;
  // That of the first operator, which in a training loop is a step.
  std::vector<std::uint32_t>* const main_stack = rows.empty() ? nullptr : &stacks[event_of(0).thread];
  std::vector<std::uint32_t> callers(rows.size());
  for (std::uint32_t row = 0; row < rows.size(); ++row) {
    const HostEvent& event = event_of(row);
    const auto innermost = [&](std::vector<std::uint32_t>& stack) {
      while (!stack.empty() && event_of(stack.back()).end() <= event.start) stack.pop_back();
      return stack.empty() ? kNone : stack.back();
    };
    std::vector<std::uint32_t>& stack = stacks[event.thread];
    callers[row] = innermost(stack);
    if (callers[row] == kNone && profile.strings[event.name].starts_with("autograd::engine"))
      callers[row] = innermost(*main_stack);
    stack.push_back(row);
  }
  return callers;
}

}  // namespace

DeviceWork& DeviceWork::operator+=(const DeviceWork& more) {
  if (!more.span) return *this;
  kernels += more.kernels;
  time += more.time;
  cube_time += more.cube_time;
  span = span ? Interval{std::min(span->start, more.span->start), std::max(span->end, more.span->end)}
              : more.span;
  return *this;
}

DeviceWork work_of(const Profile& profile, const Op& op) {
  const OpInfo& info = profile.info(op);
  if (profile.strings[info.name].ends_with("AivKernel")) return {};
  return {1, op.duration, profile.strings[info.core] == "AI_CORE" ? op.duration : 0,
          Interval{op.start, op.end()}};
}

std::vector<OperatorTimes> operator_times(const Profile& profile) {
  const std::vector<HostEvent>& events = profile.host_events;
  const std::vector<std::uint32_t> order = operators_by_start(events);
  std::vector<OperatorTimes> rows;
  rows.reserve(order.size());
  std::vector<std::uint32_t> row_of(events.size());
  for (const std::uint32_t event : order) {
    row_of[event] = rows.size();
    rows.push_back({event, events[event].duration});
  }
  for (std::size_t op = 0; op < profile.launches.size(); ++op) {
    if (const auto event = profile.launches[op].event)
      rows[row_of[*event]].self += work_of(profile, profile.ops[op]);
  }
  if (profile.framework) {
    for (const IssuedTask& issued : profile.framework->tasks) {
      const Task& task = profile.tasks[issued.task];
      rows[row_of[issued.event]].self += {0, task.duration, 0, Interval{task.start, task.end()}};
    }
  }
  const std::vector<std::uint32_t> callers = callers_of(profile, rows);
  for (std::size_t row = rows.size(); row-- > 0;) {
    rows[row].total += rows[row].self;
    if (callers[row] == kNone) continue;
    OperatorTimes& caller = rows[callers[row]];
    caller.total += rows[row].total;
    caller.host_self = std::max<Nanos>(0, caller.host_self - events[rows[row].event].duration);
  }
  return rows;
}

}  // namespace npuscope::profile
