#include "profile/diff/step_costs.h"

#include <algorithm>
#include <limits>

#include "base/hash_map.h"
#include "base/text.h"

namespace npuscope::profile {

namespace {

constexpr Nanos kLatest = std::numeric_limits<Nanos>::max();

// The times on the host that belong to the chosen steps.
class HostTimes {
 public:
  explicit HostTimes(const ChosenSteps& steps) {
    std::vector<Interval> spans;
    for (const StepWindow& window : steps.windows()) spans.push_back(span_of(steps, *window.step));
    if (spans.empty() && steps.count() == steps.profile().step_times.size()) spans.push_back({0, kLatest});
    times_ = IntervalSet(std::move(spans));
  }

  bool contains(Nanos time) const {
    const auto span = std::ranges::upper_bound(times_.intervals(), time, {}, &Interval::end);
    return span != times_.intervals().end() && span->start <= time;
  }

 private:
  // Where the host's marks were not read, a step owns the time since its predecessor left the device.
  static Interval span_of(const ChosenSteps& steps, const StepStructure& step) {
    const auto& marked = steps.profile().steps;
    const auto mark = std::ranges::find(marked, step.id, &Step::id);
    if (mark != marked.end() && mark->host_span) return *mark->host_span;
    const auto& all = steps.structure().steps;
    const bool is_first = &step == all.data() || (&step)[-1].device != step.device;
    return {is_first ? 0 : (&step)[-1].span.end, &step == &all.back() ? kLatest : step.span.end};
  }

  IntervalSet times_;
};

// For each host event the one around it, or kNone.
std::vector<std::uint32_t> parents_of(const std::vector<HostEvent>& events) {
  std::vector<std::uint32_t> parents(events.size(), kNone);
  std::uint32_t open = kNone;
  for (std::uint32_t index = 0; index < events.size(); ++index) {
    const HostEvent& event = events[index];
    if (event.kind != HostEventKind::op) continue;
    while (open != kNone && (events[open].thread != event.thread || events[open].end() < event.end()))
      open = parents[open];
    parents[index] = std::exchange(open, index);
  }
  return parents;
}

class Accountant {
 public:
  Accountant(const ChosenSteps& steps, StepCosts& costs)
      : steps_(steps), profile_(steps.profile()), costs_(costs), host_times_(steps) {}

  void count_parts() {
    if (steps_.structure().layers() == 0) return;
    for (const StepWindow& window : steps_.windows()) {
      for (const Part& part : window.step->parts) {
        add(Aspect::parts, name_of(part.kind),
            {1, static_cast<double>(part.cost.compute + part.cost.exposed_communication + part.cost.idle)});
      }
    }
  }

  void count_operators() {
    std::vector<Tally> by_info(profile_.op_infos.size());
    steps_.for_each_row([&](Row row) { count(by_info[profile_.ops[row].info], profile_.ops[row].duration); });
    const bool has_shapes = std::ranges::any_of(
        profile_.op_infos, [&](const OpInfo& info) { return !profile_.strings[info.inputs.shapes].empty(); });
    for (std::size_t info = 0; info < by_info.size(); ++info) {
      const OpClass& op_class = steps_.classes().of_info(info);
      if (by_info[info].calls == 0 || op_class.is_communication()) continue;
      const std::string_view type = steps_.classes().type_name(op_class);
      add(Aspect::op_kinds, name_of(op_class.kind), by_info[info]);
      add(Aspect::op_types, type, by_info[info]);
      if (has_shapes)
        add(Aspect::shapes, type, by_info[info], profile_.strings[profile_.op_infos[info].inputs.shapes]);
    }
  }

  void count_communication() {
    if (!steps_.windows().empty()) costs_.breakdowns[Aspect::communication];
    for (const Exchange& exchange : steps_.exchanges()) {
      const Tally duration{1, static_cast<double>(exchange.duration)};
      add(Aspect::communication, name_of(exchange.kind), duration);
      if (!profile_.settings.groups.empty())
        add(Aspect::groups, exchange.role.empty() ? "unknown" : exchange.role, duration);
      if (exchange.details != nullptr) {
        add(Aspect::communication_waits, name_of(exchange.kind), {1, static_cast<double>(exchange.waiting)});
      }
    }
  }

  void count_host() {
    const std::vector<HostEvent>& events = profile_.host_events;
    const std::vector<std::uint32_t> parents = parents_of(events);
    HashMap<StringId, Tally> own_times;
    for (std::size_t index = 0; index < events.size(); ++index) {
      const HostEvent& event = events[index];
      if (event.kind != HostEventKind::op || !host_times_.contains(event.start)) continue;
      count(own_times[event.name], event.duration);
      if (parents[index] != kNone)
        own_times[events[parents[index]].name].amount -= static_cast<double>(event.duration);
    }
    for (const auto& [name, tally] : own_times) {
      const std::string_view text = profile_.strings[name];
      if (tally.calls > 0 && !text.starts_with("ProfilerStep#")) add(Aspect::host_calls, text, tally);
    }
    if (profile_.launches.empty()) return;
    steps_.for_each_row([&](Row row) {
      const Op& op = profile_.ops[row];
      if (steps_.classes()[op].is_communication()) return;
      // Each back end wraps its own calls in the framework's; those have no namespace.
      std::uint32_t event = profile_.launches[row].event.value_or(kNone);
      while (event != kNone && !contains(profile_.strings[events[event].name], "::")) event = parents[event];
      add(Aspect::framework_ops, event == kNone ? "(none)" : profile_.strings[events[event].name],
          {1, static_cast<double>(op.duration)});
    });
  }

  void count_memory() {
    for (const MemorySample& sample : profile_.memory_samples) {
      const bool is_allocator = profile_.strings[sample.component] == "PTA";
      if (is_allocator && host_times_.contains(sample.time)) raise_peaks(sample.allocated, sample.reserved);
    }
    HashMap<StringId, Tally> by_name;
    for (const Allocation& block : profile_.allocations) {
      if (!block.allocated_at || !host_times_.contains(*block.allocated_at)) continue;
      count(by_name[block.name], block.bytes);
      raise_peaks(block.total_allocated, block.total_reserved);
    }
    for (const auto& [name, tally] : by_name) {
      // Text files put this before the graph engine's operators, and databases do not.
      constexpr std::string_view kEnginePrefix = "cann::";
      const std::string_view text = profile_.strings[name];
      add(Aspect::allocations, text.substr(text.starts_with(kEnginePrefix) ? kEnginePrefix.size() : 0),
          tally);
    }
  }

 private:
  static void count(Tally& tally, std::int64_t amount) {
    tally = {tally.calls + 1, tally.amount + static_cast<double>(amount)};
  }

  void add(Aspect aspect, std::string_view name, Tally total, std::string_view detail = {}) {
    Tally& mean = costs_.breakdowns[aspect][{std::string(name), std::string(detail)}];
    mean.calls += total.calls / static_cast<double>(steps_.count());
    mean.amount += total.amount / static_cast<double>(steps_.count());
  }

  void raise_peaks(std::int64_t allocated, std::int64_t reserved) {
    for (const auto& [name, bytes] : {std::pair("peak_allocated", allocated), {"peak_reserved", reserved}}) {
      if (bytes <= 0) continue;
      double& peak = costs_.breakdowns[Aspect::memory][{name, ""}].amount;
      peak = std::max(peak, static_cast<double>(bytes));
    }
  }

  const ChosenSteps& steps_;
  const Profile& profile_;
  StepCosts& costs_;
  HostTimes host_times_;
};

}  // namespace

StepCosts step_costs(const ChosenSteps& steps) {
  const auto mean = [&](Nanos total) {
    return static_cast<double>(total) / static_cast<double>(steps.count());
  };
  const TimeSplit& split = steps.split();
  StepCosts costs{.rank = steps.profile().rank.value_or(0),
                  .steps = steps.count(),
                  .is_gpu = steps.profile().is_gpu,
                  .computing = mean(split.computing),
                  .exposed_communication = mean(split.exposed),
                  .free = mean(split.free),
                  .hidden_communication = mean(split.communication - split.exposed)};
  Tally pauses;
  for (const StepWindow& window : steps.windows()) {
    if (window.pause) pauses = {pauses.calls + 1, pauses.amount + static_cast<double>(*window.pause)};
  }
  if (pauses.calls > 0) costs.pause = pauses.amount / pauses.calls;

  Accountant accountant(steps, costs);
  accountant.count_parts();
  accountant.count_operators();
  accountant.count_communication();
  accountant.count_host();
  accountant.count_memory();
  return costs;
}

}  // namespace npuscope::profile
