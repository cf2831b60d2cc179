#include "profile/read/capture/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/grouping.h"

namespace npuscope::profile::capture {

namespace {

constexpr std::uint16_t kModelStart = 0;
constexpr std::uint16_t kModelEnd = 1;
constexpr std::uint16_t kForwardStart = 2;
constexpr std::uint16_t kBackwardEnd = 3;
constexpr std::uint16_t kIterationEnd = 4;
// From here to the next, even points start an all-reduce and odd ones end it.
constexpr std::uint16_t kFirstReduction = 10000;
constexpr std::uint16_t kFirstGetNext = 20000;
constexpr std::uint16_t kStepStart = 60000;
constexpr std::uint16_t kStepEnd = 60001;

// An iteration ends with its model, or at each iteration end of a model that loops on the device.
void cut_iterations(std::span<const StepPoint> points, std::uint32_t device, std::vector<Step>& steps) {
  std::optional<Step> current;
  bool is_looping = false;
  std::uint32_t count = 0;
  std::map<std::uint16_t, std::size_t> open_reductions;
  const auto begin = [&](const StepPoint& point) {
    current = Step{count + 1, device, point.model, {point.time, point.time}};
    open_reductions.clear();
  };
  for (const StepPoint& point : points) {
    if (point.point == kModelStart && (!current || is_looping)) {
      begin(point);
      is_looping = false;
    }
    if (!current) continue;
    if (point.point == kForwardStart && !current->forward_start) current->forward_start = point.time;
    if (point.point == kBackwardEnd) current->backward_end = point.time;
    if (point.point >= kFirstReduction && point.point < kFirstGetNext) {
      if (point.point % 2 == 0) {
        open_reductions[point.stream] = current->reductions.size();
        current->reductions.push_back({point.time, point.time});
      } else if (const auto open = open_reductions.extract(point.stream)) {
        current->reductions[open.mapped()].end = point.time;
      }
    }
    if (point.point == kIterationEnd || (point.point == kModelEnd && !is_looping)) {
      current->span.end = point.time;
      steps.push_back(*std::exchange(current, std::nullopt));
      ++count;
      is_looping = point.point == kIterationEnd;
      if (is_looping) begin(point);
    }
  }
}

void cut_marked_steps(std::span<const StepPoint> points, std::uint32_t device, std::vector<Step>& steps) {
  std::map<std::uint64_t, Nanos> starts;
  for (const StepPoint& point : points) {
    if (point.point == kStepStart) starts[point.iteration] = point.time;
    if (point.point != kStepEnd) continue;
    if (const auto start = starts.extract(point.iteration)) {
      steps.push_back(
          {static_cast<std::uint32_t>(point.iteration), device, kNone, {start.mapped(), point.time}});
    }
  }
}

std::string describe_choices(const Profile& profile) {
  std::map<std::uint32_t, std::pair<std::uint32_t, std::uint32_t>> ranges;
  for (const Step& step : profile.steps) {
    auto& [first, last] = ranges.try_emplace(step.model, step.id, step.id).first->second;
    first = std::min(first, step.id);
    last = std::max(last, step.id);
  }
  if (ranges.empty()) return "it has no step trace, so leave out --model-id and --iteration-id";
  std::vector<std::string> choices;
  choices.reserve(ranges.size());
  for (const auto& [model, range] : ranges) {
    choices.push_back(fmt::format("{} {} to {}",
                                  model == kNone ? "steps" : fmt::format("model {} has iterations", model),
                                  range.first, range.second));
  }
  return fmt::format("{}", fmt::join(choices, "; "));
}

// Without a model named: the user's marked steps, else the model that ran most often.
std::uint32_t default_model(const Profile& profile) {
  std::map<std::uint32_t, std::size_t> counts;
  for (const Step& step : profile.steps) ++counts[step.model];
  if (counts.empty() || counts.contains(kNone)) return kNone;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

void keep_ops(Profile& profile, const std::function<bool(const Op&)>& keep) {
  const auto old_rows = std::make_shared<std::vector<std::uint32_t>>();
  std::vector<std::uint32_t> new_rows(profile.ops.size(), kNone);
  for (std::uint32_t row = 0; row < profile.ops.size(); ++row) {
    if (!keep(profile.ops[row])) continue;
    new_rows[row] = old_rows->size();
    profile.ops[old_rows->size()] = profile.ops[row];
    old_rows->push_back(row);
  }
  profile.ops.resize(old_rows->size());
  for (std::vector<Counter>* counters : {&profile.counters, &profile.unlisted_counters}) {
    for (Counter& counter : *counters) {
      counter.value = [old_rows, value = std::move(counter.value)](std::size_t op) {
        return value((*old_rows)[op]);
      };
    }
  }
  for (Collective& collective : profile.collectives) collective.op = new_rows[collective.op];
  std::erase_if(profile.collectives, [](const Collective& collective) { return collective.op == kNone; });
}

std::vector<Step> cut_steps(std::vector<StepPoint> points, std::uint32_t device) {
  std::vector<Step> steps;
  sort_nearly_sorted(std::span(points), &StepPoint::time);
  cut_marked_steps(points, device, steps);
  for (const auto& [model, group] : group_rows(points, &StepPoint::model))
    cut_iterations(group, device, steps);
  sort_nearly_sorted(std::span(steps), [](const Step& step) { return step.span.start; });
  return steps;
}

void assign_steps(Profile& profile) {
  if (profile.steps.empty()) return;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<const Step*>> by_owner;
  for (const Step& step : profile.steps) by_owner[{step.device, step.model}].push_back(&step);
  for (Op& op : profile.ops) {
    // Steps that the user marked hold every operator, whichever model it is of.
    auto steps = by_owner.find({op.device, kNone});
    if (steps == by_owner.end()) steps = by_owner.find({op.device, op.model});
    if (steps == by_owner.end()) continue;
    const auto after = std::ranges::upper_bound(steps->second, op.start, {},
                                                [](const Step* step) { return step->span.start; });
    if (after != steps->second.begin() && op.start <= after[-1]->span.end) op.step = after[-1]->id;
  }
}

void keep_iteration(const ReadOptions& options, Profile& profile, std::uint32_t count) {
  if (!options.model_id && !options.iteration_id) return;
  const std::uint32_t model = options.model_id.value_or(default_model(profile));
  const std::uint32_t iteration = options.iteration_id.value_or(1);
  // From the end of whatever step came before, so that no task falls between two iterations.
  std::map<std::uint32_t, Interval> windows;
  for (const Step& step : profile.steps) {
    if (step.model != model || step.id != iteration) continue;
    Interval& window = windows[step.device] = {0, step.span.end};
    for (const Step& other : profile.steps) {
      if (other.device == step.device && other.span.end <= step.span.start)
        window.start = std::max(window.start, other.span.end);
    }
  }
  for (const Step& step : profile.steps) {
    if (step.model == model && step.id - iteration < count && windows.contains(step.device))
      windows[step.device].end = std::max(windows[step.device].end, step.span.end);
  }
  if (windows.empty()) {
    throw usage_error(fmt::format("{}: has no iteration {}{}: {}", profile.path.native(), iteration,
                                  options.model_id ? fmt::format(" of model {}", model) : "",
                                  describe_choices(profile)));
  }
  const auto is_inside = [&](const auto& row) {
    const auto window = windows.find(row.device);
    return window != windows.end() && row.start >= window->second.start && row.start < window->second.end;
  };
  keep_ops(profile, [&](const Op& op) { return is_inside(op) && (model == kNone || op.model == model); });
  for (Op& op : profile.ops) op.step = count > 1 && op.step != kNone ? op.step : iteration;
  std::erase_if(profile.tasks, [&](const Task& task) { return !is_inside(task); });
  for (Call& call : profile.calls) {
    call.is_early |= std::ranges::none_of(windows, [&](const auto& entry) {
      return call.end() >= entry.second.start && call.start <= entry.second.end;
    });
  }
  profile.call_device = windows.begin()->first;
  profile.is_one_iteration = model != kNone;
}

}  // namespace npuscope::profile::capture
