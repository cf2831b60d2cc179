#include "profile/framework.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "profile/timeline/track_ids.h"
#include "profile/timeline/tracks.h"

namespace npuscope::profile::timeline {

namespace {

using Rows = std::vector<std::uint32_t>;

struct Category {
  HostEventKind kind;
  std::string name;
  std::vector<std::string> keys;
};

std::vector<Category> categories() {
  return {{HostEventKind::python, "python_function", {"Python id", "Python parent id", "Python module id"}},
          {HostEventKind::op,
           "cpu_op",
           {"Sequence number", "Fwd thread id", "Input Dims", "Input type", "Call stack", "Module Hierarchy",
            "flops"}},
          {HostEventKind::enqueue, "enqueue", {"correlation_id"}},
          {HostEventKind::dequeue, "dequeue", {"correlation_id"}},
          {HostEventKind::garbage_collection, "GC"}};
}

void describe(const Profile& profile, std::uint32_t index, Content& content) {
  const StringPool& strings = profile.strings;
  const HostEvent& event = profile.host_events[index];
  content.name = strings[event.name];
  if (!profile.framework) return;
  const EventDetails& details = profile.framework->events[index];
  if (event.kind == HostEventKind::op) {
    set_arguments(content, details.id, details.origin, strings.get(details.shapes),
                  strings.get(details.types), strings.get(details.stack), strings.get(details.modules),
                  strings.get(details.flops));
  } else if (event.kind == HostEventKind::python) {
    set_arguments(content, details.id, details.origin);
    if (details.instance != kNone) content.arguments[2] = std::int64_t{details.instance};
  } else if (event.kind != HostEventKind::garbage_collection) {
    set_arguments(content, details.id);
  }
}

// Each host event's track.
Rows add_threads(const Profile& profile, Timeline& timeline) {
  const std::uint32_t process_id =
      profile.framework ? profile.framework->process_id : profile.host_events.front().thread;
  const std::int64_t after_all_threads = std::int64_t{profile.host_events.back().thread} + 1;
  TrackIds ids;
  Rows tracks;
  tracks.reserve(profile.host_events.size());
  for (const HostEvent& event : profile.host_events) {
    const std::uint32_t is_collection = event.kind == HostEventKind::garbage_collection ? 1 : 0;
    ids.ensure(timeline, is_collection, event.thread, [&] {
      if (is_collection == 0)
        return Track{timeline.add(Process{"Python", process_id}), event.thread,
                     fmt::format("Thread {}", event.thread)};
      Process process =
          vendor_process(profile, "Python GC", 1, profile.devices.empty() ? 0 : profile.devices[0].id);
      process.device.reset();
      return Track{timeline.add(process), event.thread, "Python GC"};
    });
    tracks.push_back(ids(is_collection, event.thread));
    if (event.kind == HostEventKind::dequeue) timeline.tracks[tracks.back()].sort_index = after_all_threads;
  }
  return tracks;
}

// Returns each host event's id.
std::vector<EventId> add_events(const Profile& profile, Timeline& timeline) {
  const auto tracks = std::make_shared<const Rows>(add_threads(profile, timeline));
  std::vector<EventId> ids(profile.host_events.size());
  for (Category& category : categories()) {
    const auto rows = std::make_shared<Rows>();
    const std::size_t first = timeline.event_count();
    for (std::uint32_t index = 0; index < ids.size(); ++index) {
      if (profile.host_events[index].kind != category.kind) continue;
      ids[index] = first + rows->size();
      rows->push_back(index);
    }
    timeline.add(
        Source{.row_count = rows->size(),
               .category = std::move(category.name),
               .keys = std::move(category.keys),
               .place =
                   [&profile, rows, tracks](std::size_t row) {
                     const std::uint32_t index = (*rows)[row];
                     return Place{(*tracks)[index], profile.host_events[index].start,
                                  profile.host_events[index].duration};
                   },
               .describe = [&profile, rows](std::size_t row,
                                            Content& content) { describe(profile, (*rows)[row], content); }});
  }
  return ids;
}

// The event that shows each operator on its device, or kNone.
std::vector<EventId> device_events(const Profile& profile, const CannEvents& cann) {
  std::vector<EventId> ids(profile.ops.size(), kNone);
  const std::vector<Task>& tasks = profile.tasks;
  const auto key = [](const auto& work) { return std::pair<std::uint32_t, Nanos>(work.device, work.start); };
  std::size_t first = 0;
  for (std::size_t row = 0; row < ids.size(); ++row) {
    const Op& op = profile.ops[row];
    while (first < tasks.size() && key(tasks[first]) < key(op)) ++first;
    for (std::size_t task = first; task < tasks.size() && key(tasks[task]) == key(op) && ids[row] == kNone;
         ++task) {
      if (tasks[task].stream == op.stream && !tasks[task].has_subtasks) ids[row] = cann.first_task + task;
    }
  }
  EventId next = cann.first_collective;
  for (const Collective& collective : profile.collectives) ids[collective.op] = next++;
  return ids;
}

void add_launch_arrows(const Profile& profile, const CannEvents& cann, const std::vector<EventId>& ids,
                       Timeline& timeline) {
  const std::uint32_t kind = timeline.add(FlowKind{"async_npu", "torch_to_npu"});
  const auto add = [&](std::uint32_t event, EventId work, Nanos start) {
    if (work != kNone) timeline.arrows.push_back({ids[event], work, static_cast<std::uint64_t>(start), kind});
  };
  const std::vector<EventId> targets = device_events(profile, cann);
  for (std::size_t row = 0; row < profile.launches.size(); ++row) {
    if (const auto event = profile.launches[row].event) add(*event, targets[row], profile.ops[row].start);
  }
  if (!profile.framework) return;
  for (const IssuedTask& issued : profile.framework->tasks)
    add(issued.event, cann.first_task + issued.task, profile.tasks[issued.task].start);
}

void add_host_arrows(const Profile& profile, const std::vector<EventId>& ids, Timeline& timeline) {
  const std::vector<EventDetails>& details = profile.framework->events;
  const auto add = [&](std::uint32_t from, std::uint32_t to, std::uint32_t kind) {
    timeline.arrows.push_back({ids[from], ids[to], static_cast<std::uint64_t>(details[to].id), kind});
  };
  const std::uint32_t queue = timeline.add(FlowKind{"async_task_queue", "enqueue_to_dequeue"});
  for (std::uint32_t index = 0; index < details.size(); ++index) {
    if (details[index].enqueue != kNone) add(details[index].enqueue, index, queue);
  }
  const std::uint32_t gradient = timeline.add(FlowKind{"fwdbwd", "fwdbwd"});
  for (const auto [forward, backward] : gradient_pairs(profile)) {
    if (profile.host_events[forward].thread != profile.host_events[backward].thread)
      add(forward, backward, gradient);
  }
}

}  // namespace

void add_framework_tracks(const Profile& profile, Timeline& timeline, const CannEvents& cann) {
  if (profile.host_events.empty()) return;
  const std::vector<EventId> ids = add_events(profile, timeline);
  add_launch_arrows(profile, cann, ids, timeline);
  if (profile.framework) add_host_arrows(profile, ids, timeline);
}

}  // namespace npuscope::profile::timeline
