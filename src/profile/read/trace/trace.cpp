#include "profile/read/trace/trace.h"

#include "base/error.h"
#include "io/json_reader.h"
#include "profile/read/finish.h"
#include "profile/read/op_infos.h"
#include "profile/read/text/settings_json.h"
#include "profile/read/trace/timeline.h"

namespace npuscope::profile::trace {

namespace {

// A CSV file and a trace that were printed from doubles may differ by this much on one start.
constexpr Nanos kStartTolerance = 500;

// Where on the host the flow begins that ends at each operator's start.
std::vector<std::optional<HostPlace>> origins_of(const std::vector<Op>& ops,
                                                 const HashMap<std::string, Timeline::Flow>& flows) {
  std::vector<std::tuple<Nanos, Nanos, std::uint32_t>> arrows;
  for (const auto& [id, flow] : flows) {
    if (flow.origin && flow.arrival)
      arrows.emplace_back(*flow.arrival, flow.origin->time, flow.origin->thread);
  }
  std::ranges::sort(arrows);
  std::vector<std::optional<HostPlace>> origins(ops.size());
  for (std::size_t index = 0; index < ops.size(); ++index) {
    for (const Nanos tolerance : {kStartTolerance, Nanos{0}}) {
      const auto arrow =
          std::ranges::lower_bound(arrows, std::tuple(ops[index].start - tolerance, Nanos{0}, 0U));
      if (arrow == arrows.end()) continue;
      const auto& [arrival, time, thread] = *arrow;
      if (arrival <= ops[index].start + tolerance) origins[index] = {thread, time};
    }
  }
  return origins;
}

std::vector<std::optional<HostPlace>> gpu_origins(const Timeline& timeline) {
  std::vector<std::optional<HostPlace>> origins;
  origins.reserve(timeline.kernels.size());
  for (const Timeline::Kernel& kernel : timeline.kernels) {
    const auto launch = timeline.gpu_launches.find(kernel.correlation.value_or(-1));
    origins.push_back(launch == timeline.gpu_launches.end() ? std::nullopt : std::optional(launch->second));
  }
  return origins;
}

void link_to_host(const Timeline& timeline, const Nesting& framework, Profile& profile) {
  const auto issued =
      profile.is_gpu ? gpu_origins(timeline) : origins_of(profile.ops, timeline.framework_flows);
  const auto called = profile.is_gpu ? issued : origins_of(profile.ops, timeline.call_flows);
  const Nesting calls(profile.calls, [](const Call&) { return true; });
  profile.launches.resize(profile.ops.size());
  for (std::size_t op = 0; op < profile.ops.size(); ++op) {
    if (called[op]) profile.ops[op].call = calls.innermost(*called[op]).value_or(kNone);
    if (issued[op]) profile.launches[op] = {issued[op]->time, framework.innermost(*issued[op])};
    if (called[op] && !issued[op]) profile.launches[op].time = called[op]->time;
  }
}

// A GPU kernel has no type or shapes but those of the torch operator that launched it.
void describe_kernels(const Timeline& timeline, Profile& profile) {
  OpInfoIndex index_of(profile);
  for (std::size_t op = 0; op < timeline.kernels.size(); ++op) {
    const Timeline::Kernel& kernel = timeline.kernels[op];
    OpInfo info = kernel.info;
    if (const auto event = profile.launches[op].event; event && profile.is_gpu) {
      const Timeline::FrameworkEvent& issuer = timeline.events[*event];
      if (!profile.strings[issuer.name].starts_with("ProfilerStep#")) info.type = issuer.name;
      info.inputs = issuer.inputs;
    }
    profile.ops[op].info = index_of(info);
    if (kernel.group == StringId::none) continue;
    profile.collectives.push_back({.op = static_cast<std::uint32_t>(op),
                                   .group_hash = group_hash_of(profile.strings[kernel.group]),
                                   .group = kernel.group});
  }
}

void add_memory(std::vector<Timeline::MemoryEvent> events, const Nesting& framework, Profile& profile) {
  std::ranges::stable_sort(events, {}, [](const Timeline::MemoryEvent& event) { return event.place.time; });
  HashMap<std::int64_t, std::size_t> live;
  for (const Timeline::MemoryEvent& event : events) {
    profile.memory_samples.push_back(
        {event.place.time, event.total_allocated, event.total_reserved, profile.strings.intern("PTA")});
    if (event.bytes > 0) {
      const auto issuer = framework.innermost(event.place);
      live[event.address] = profile.allocations.size();
      profile.allocations.push_back({event.place.time, std::nullopt, event.bytes, event.total_allocated,
                                     event.total_reserved,
                                     issuer ? profile.host_events[*issuer].name : StringId::none});
    } else if (const auto block = live.find(event.address); block != live.end()) {
      profile.allocations[block->second].released_at = event.place.time;
      live.erase(block);
    }
  }
}

// PyTorch describes the GPUs and the process groups before the events.
void add_gpu_settings(const std::string& head, Profile& profile) try {
  const Value description = parse_json(head + "]}", profile.path);
  for (const Value& properties : description["deviceProperties"].items()) {
    const auto device = std::ranges::find(profile.devices, to_id(properties["id"].integer()), &Device::id);
    if (device != profile.devices.end()) device->chip = properties["name"].text();
  }
  for (const Value& config : description["distributedInfo"]["pg_config"].items()) {
    const std::string id(config["pg_name"].text());
    profile.settings.groups.push_back(text::make_group(id, config["pg_desc"].text(), config["ranks"]));
  }
} catch (const Error&) {
  profile.notes.emplace_back("The trace's description of its devices and groups cannot be read.");
}

}  // namespace

void read_trace(const std::vector<std::filesystem::path>& parts, const ReadOptions& options,
                Profile& profile) {
  const bool wants_kernels = profile.ops.empty();
  Timeline timeline;
  std::string head;
  for (const std::filesystem::path& part : parts) {
    head = for_each_event(part, profile.losses, [&](const TraceEvent& event) {
      return timeline.add(event, wants_kernels, profile);
    });
  }
  sort_by_thread(profile.calls);
  sort_by_thread(timeline.events);
  std::ranges::stable_sort(profile.frequencies, {}, &FrequencySample::time);
  profile.host_events.assign(timeline.events.begin(), timeline.events.end());
  for (const Timeline::Kernel& kernel : timeline.kernels) profile.ops.push_back(kernel.op);

  const Nesting framework = framework_ops(profile);
  link_to_host(timeline, framework, profile);
  describe_kernels(timeline, profile);
  if (options.memory) add_memory(std::move(timeline.memory), framework, profile);
  finish_ops(profile);
  add_host_steps(marked_steps(profile), profile);
  if (profile.is_gpu && head.starts_with('{')) add_gpu_settings(head, profile);
}

}  // namespace npuscope::profile::trace
