#include "profile/read/host_links.h"

#include "base/text.h"
#include "profile/read/finish.h"

namespace npuscope::profile {

namespace {

std::uint32_t step_at(const std::vector<HostStep>& steps, Nanos time) {
  const auto after =
      std::ranges::upper_bound(steps, time, {}, [](const HostStep& step) { return step.span.start; });
  return after != steps.begin() && time <= std::prev(after)->span.end ? std::prev(after)->id : kNone;
}

void assign_steps(const std::vector<HostStep>& steps, Profile& profile) {
  for (std::size_t index = 0; index < profile.ops.size(); ++index) {
    Op& op = profile.ops[index];
    const std::optional<Nanos> launched =
        profile.launches.empty() ? std::nullopt : profile.launches[index].time;
    op.step = step_at(steps, launched.value_or(op.start));
    if (launched || index == 0) continue;
    // The device may be steps behind the host, so a neighbour's launch says more than the clock.
    const Op& previous = profile.ops[index - 1];
    const bool has_lead = !profile.launches.empty() && previous.device == op.device && previous.step != kNone;
    if (has_lead) op.step = previous.step;
  }
}

}  // namespace

std::uint32_t Nesting::enclosing(std::uint32_t node, HostPlace place) const {
  if (node == kNone || nodes_[node].thread != place.thread) return kNone;
  while (node != kNone && nodes_[node].span.end < place.time) node = nodes_[node].parent;
  return node;
}

void Nesting::add(Node node) {
  node.parent = enclosing(static_cast<std::uint32_t>(nodes_.size() - 1), {node.thread, node.span.start + 1});
  nodes_.push_back(node);
}

std::optional<std::uint32_t> Nesting::innermost(HostPlace place) const {
  const auto after =
      std::ranges::upper_bound(nodes_, std::pair(place.thread, place.time), {},
                               [](const Node& node) { return std::pair(node.thread, node.span.start); });
  const std::uint32_t node = enclosing(static_cast<std::uint32_t>(after - nodes_.begin() - 1), place);
  return node == kNone ? std::nullopt : std::optional(nodes_[node].event);
}

Nesting framework_ops(const Profile& profile) {
  return {profile.host_events, [](const HostEvent& event) { return event.kind == HostEventKind::op; }};
}

std::vector<HostStep> marked_steps(const Profile& profile) {
  constexpr std::string_view kMark = "ProfilerStep#";
  std::vector<HostStep> steps;
  for (const HostEvent& event : profile.host_events) {
    const std::string_view name = profile.strings[event.name];
    if (event.kind != HostEventKind::op || !name.starts_with(kMark)) continue;
    const auto id = parse_number<std::uint32_t>(name.substr(kMark.size()));
    if (id) steps.push_back({*id, {event.start, event.end()}});
  }
  return steps;
}

void add_host_steps(std::vector<HostStep> steps, Profile& profile) {
  if (steps.empty()) return;
  std::ranges::stable_sort(steps, {}, [](const HostStep& step) { return step.span.start; });
  if (profile.steps.empty()) {
    assign_steps(steps, profile);
    finish_ops(profile);
  }
  std::ranges::stable_sort(steps, {}, &HostStep::id);
  for (Step& step : profile.steps) {
    const auto found = std::ranges::lower_bound(steps, step.id, {}, &HostStep::id);
    if (found != steps.end() && found->id == step.id) step.host_span = found->span;
  }
}

}  // namespace npuscope::profile
