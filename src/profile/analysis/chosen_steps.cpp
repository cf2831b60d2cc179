#include "profile/analysis/chosen_steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "profile/layers/group_use.h"

namespace npuscope::profile {

namespace {

std::string_view role_in_name(const Settings& settings, std::string_view name) {
  const Group* group = group_with_number(settings, group_number(name));
  return group == nullptr ? std::string_view() : group->role;
}

void add_details(Exchange& exchange, const CommunicationOp& details, const Settings& settings) {
  exchange.details = &details;
  if (const Group* group = settings.find_group(details.group_hash)) exchange.role = group->role;
  double moving_ms = details.transit_ms;
  if (moving_ms <= 0) {
    for (const Transfer& transfer : details.transfers) moving_ms = std::max(moving_ms, transfer.traffic.ms);
  }
  // With no transfer on record, time that the file does not call waiting may well have moved data.
  const Nanos waiting = moving_ms > 0 ? exchange.duration - from_ms(moving_ms) : from_ms(details.wait_ms);
  exchange.waiting = std::clamp<Nanos>(waiting, 0, std::max<Nanos>(exchange.duration, 0));
}

// Replayed graphs repeat their operators' names, so the start decides among those of a name.
class DetailsByName {
 public:
  explicit DetailsByName(const Communication& communication) {
    if (communication.has_only_times) return;
    for (const CommunicationOp& op : communication.ops) sorted_.push_back(&op);
    std::ranges::sort(sorted_, {}, key_of);
  }

  const CommunicationOp* find(std::string_view name, Nanos start) const {
    const auto found =
        std::ranges::lower_bound(sorted_, std::pair(name, start - kStartTolerance), {}, key_of);
    if (found != sorted_.end() && (*found)->name == name) return *found;
    return found != sorted_.begin() && found[-1]->name == name ? found[-1] : nullptr;
  }

 private:
  // The communication files round a start to a double.
  static constexpr Nanos kStartTolerance = 1000;
  static std::pair<std::string_view, Nanos> key_of(const CommunicationOp* op) {
    return {op->name, op->start};
  }

  std::vector<const CommunicationOp*> sorted_;
};

void add(TimeSplit& sum, const TimeSplit& more) {
  sum = {sum.span + more.span, sum.computing + more.computing, sum.communication + more.communication,
         sum.exposed + more.exposed, sum.free + more.free};
}

// Without marks, a profile may begin or end in the middle of a step.
bool is_fragment(const Structure& structure, std::size_t index) {
  const StepStructure& step = structure.steps[index];
  const StepStructure& typical = structure.steps[structure.typical_step];
  return !step.id && (index == 0 || index + 1 == structure.steps.size()) && step.device == typical.device &&
         (step.layers < typical.layers || step.micro_batches < typical.micro_batches);
}

// Less the operators that ran after the step was over, which count only if another step follows.
StepWindow window_of(const Profile& profile, const StepStructure& step) {
  StepWindow window{.step = &step, .rows = step.rows, .span = step.span};
  while (step.id && profile.ops[window.rows.end - 1].step == kNone) --window.rows.end;
  if (window.rows.end == step.rows.end) return window;
  window.span.end =
      std::ranges::max(std::span(profile.ops).subspan(step.rows.begin, window.rows.size()), {}, &Op::end)
          .end();
  return window;
}

bool follows(const StepStructure& step, const StepStructure& next) {
  return next.device == step.device && (step.id ? next.id == *step.id + 1 : !next.id);
}

}  // namespace

Nanos from_ms(double ms) {
  constexpr double kDayMs = 86'400'000;
  return ms > 0 ? static_cast<Nanos>(std::min(ms, kDayMs) * 1e6) : 0;
}

ChosenSteps::ChosenSteps(const Profile& profile, std::optional<std::int64_t> step)
    : profile_(profile), classes_(profile) {
  if (!profile.ops.empty()) {
    parallel_invoke({[&] { structure_ = find_structure(profile, classes_); },
                     [&] { overlaps_ = overlap_by_device(profile); }});
    choose_windows(step);
    collect_exchanges();
  }
  if (windows_.empty()) take_stated_times(step);
  if (split_.span > 0) return;
  throw input_error(profile.path,
                    fmt::format("has no operators that took any time{}{}", profile.notes.empty() ? "" : ". ",
                                fmt::join(profile.notes, " ")));
}

void ChosenSteps::choose_windows(std::optional<std::int64_t> step) {
  const std::vector<StepStructure>& steps = structure_.steps;
  const bool marks_steps =
      std::ranges::any_of(steps, [](const StepStructure& one) { return one.id.has_value(); });
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const StepStructure& one = steps[index];
    if (one.rows.empty() || (marks_steps && !one.id) || (step && one.id != step) ||
        is_fragment(structure_, index))
      continue;
    StepWindow window = window_of(profile_, one);
    window.overlap = &*std::ranges::find(overlaps_, one.device, &Overlap::device);
    if (index + 1 < steps.size() && follows(one, steps[index + 1])) {
      const Nanos next_start = std::max(steps[index + 1].span.start, one.span.start);
      window.rows = one.rows;
      window.span.end = std::min(one.span.end, next_start);
      window.pause = next_start - window.span.end;
    }
    add(split_, window.overlap->split(window.span));
    windows_.push_back(window);
  }
  count_ = windows_.size();
}

void ChosenSteps::collect_exchanges() {
  const DetailsByName details(profile_.communication);
  for (const StepWindow& window : windows_) {
    Nanos counted_until = window.span.start;
    for (Row row = window.rows.begin; row < window.rows.end; ++row) {
      const Op& op = profile_.ops[row];
      if (!classes_[op].is_communication()) continue;
      const std::string_view name = profile_.strings[profile_.info(op).name];
      const Interval own{std::max(op.start, counted_until), std::min(op.end(), window.span.end)};
      counted_until = std::max(counted_until, op.end());
      Exchange exchange{classes_[op].communication, role_in_name(profile_.settings, name), op.duration,
                        window.overlap->split(own).exposed};
      if (const CommunicationOp* found = details.find(name, op.start))
        add_details(exchange, *found, profile_.settings);
      exchanges_.push_back(exchange);
    }
  }
}

void ChosenSteps::take_stated_times(std::optional<std::int64_t> step) {
  for (const StepTime& time : profile_.step_times) {
    if (step && time.step != step) continue;
    add(split_, {time.total(), time.computing, time.communication, time.exposed_communication, time.free});
    ++count_;
  }
  double elapsed = 0;
  for (const CommunicationOp& op : profile_.communication.ops) {
    if (step && op.step != step) continue;
    Exchange& exchange = exchanges_.emplace_back();
    exchange.kind = classify_name(op.name).communication;
    exchange.duration = from_ms(op.elapsed_ms);
    if (!profile_.communication.has_only_times) add_details(exchange, op, profile_.settings);
    elapsed += static_cast<double>(exchange.duration);
  }
  // Which of them computing hid is not known, so each gets the same share.
  const double exposed_share =
      std::clamp(static_cast<double>(split_.exposed) / std::max(elapsed, 1.0), 0.0, 1.0);
  for (Exchange& exchange : exchanges_) {
    exchange.exposed = static_cast<Nanos>(static_cast<double>(exchange.duration) * exposed_share);
  }
}

}  // namespace npuscope::profile
