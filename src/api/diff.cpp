#include "api/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "api/workbook.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/shortened.h"
#include "base/text.h"

#include "profile/diff/difference.h"

namespace npuscope::api {

namespace {

using profile::Aspect;
using profile::Change;
using profile::StepCosts;

struct Unit {
  const char* suffix;
  const char* name;
  double size;
  int decimals;
};
constexpr Unit kMilliseconds{"ms", "ms", 1e6, 4};
constexpr Unit kMegabytes{"mb", "MiB", 1 << 20, 2};

// A smaller change, as a share of the step or of the table's largest value, is not shown to people.
constexpr double kNoticeableShare = 0.0005;
constexpr std::size_t kLongestLabel = 60;

struct TableForm {
  const char* name;
  const char* meaning;
  const char* key;
  bool has_calls = true;
  Unit unit = kMilliseconds;
  // What to record so that both profiles have it.
  const char* needs = "";
};

constexpr TableForm kOverall{"overall", "Where the step goes", "name", false};
constexpr TableForm kRanks{"ranks", "Each rank's step", "rank", false};
constexpr const char* kKernels = "the operator table";
// By Aspect.
constexpr auto kAspectForms = std::to_array<TableForm>({
    {"parts", "Parts of the model, with their waits", "part", true, kMilliseconds, "a transformer's layers"},
    {"op_kinds", "Kinds of operator", "kind", true, kMilliseconds, kKernels},
    {"op_types", "Operator types", "type", true, kMilliseconds, kKernels},
    {"shapes", "Operators by input shape", "type", true, kMilliseconds,
     "shapes (level 1, record_shapes=True)"},
    {"framework_ops", "Device time by framework operator", "operator", true, kMilliseconds,
     "a trace with CPU activity"},
    {"communication", "Communication, hidden or not", "kind", true, kMilliseconds, kKernels},
    {"communication_waits", "Waiting within communication", "kind", true, kMilliseconds,
     "communication details (level 1)"},
    {"groups", "Communication by group", "role", true, kMilliseconds, "groups in profiler_metadata.json"},
    {"host_calls", "Host time in framework calls, less the calls within", "call", true, kMilliseconds,
     "a trace with CPU activity"},
    {"memory", "Peak memory", "name", false, kMegabytes, "memory records (profile_memory=True)"},
    {"allocations", "Memory allocated by operator", "operator", true, kMegabytes,
     "allocations (profile_memory=True)"},
});
static_assert(kAspectForms.size() == static_cast<std::size_t>(Aspect::allocations) + 1);

const TableForm& form_of(Aspect aspect) { return kAspectForms[static_cast<std::size_t>(aspect)]; }

Table table_of(const TableForm& form, std::vector<Change> changes) {
  TableOf<Change> table(form.name, form.meaning, std::move(changes));
  table.add({form.key, "What the row is about"}, &Change::name);
  if (&form == &form_of(Aspect::shapes))
    table.add({"input_shapes", "The shapes of its inputs"}, &Change::detail);
  if (form.has_calls) {
    table
        .add({"base_calls", "Calls in a base step", "", 1},
             [](const Change& row) { return row.before.calls; })
        .add({"new_calls", "Calls in a new step", "", 1}, [](const Change& row) { return row.after.calls; });
  }
  const auto add_amount = [&, unit = form.unit](const char* name, const char* meaning, auto get) {
    table.add({fmt::format("{}_{}", name, unit.suffix), meaning, unit.name, unit.decimals},
              [get, unit](const Change& row) { return get(row) / unit.size; });
  };
  add_amount("base", "In a base step", [](const Change& row) { return row.before.amount; });
  add_amount("new", "In a new step", [](const Change& row) { return row.after.amount; });
  add_amount("change", "New less base", [](const Change& row) { return row.amount(); });
  return table.add({"change_percent", "The change as a share of the base", "%", 1, "new"}, &Change::percent)
      .table();
}

void show_changes(Answer& answer, const TableForm& form, const std::vector<Change>& changes, double scale,
                  std::size_t top) {
  std::vector<Change> shown;
  for (const Change& change : changes) {
    if (shown.size() == top || std::abs(change.amount()) <= scale * kNoticeableShare) break;
    shown.push_back({shortened(change.name, kLongestLabel), shortened(change.detail, kLongestLabel),
                     change.before, change.after});
  }
  if (shown.empty()) return;
  answer.say(form.meaning, Tone::heading);
  answer.show(table_of(form, std::move(shown)));
}

struct Run {
  std::vector<StepCosts> ranks;
  Losses losses;

  bool is_gpu() const { return ranks.front().is_gpu; }
  std::size_t steps() const { return std::ranges::max_element(ranks, {}, &StepCosts::steps)->steps; }
};

Run read_run(const ProfileChoice& choice, bool host) {
  Run run;
  run.ranks =
      summarise_ranks(choice, {.counters = false, .communication = true, .memory = true, .host = host},
                      run.losses, [&](const profile::Profile& profile) {
                        return profile::step_costs(profile::ChosenSteps(profile, choice.step));
                      });
  return run;
}

Value describe(const ProfileChoice& choice, const Run& run) {
  return Value()
      .set("path", choice.path.native())
      .set("step", choice.step)
      .set("steps", run.steps())
      .set("ranks", run.ranks.size())
      .set("device", run.is_gpu() ? "gpu" : "npu");
}

void say_verdict(Answer& answer, const DiffOptions& options, const Change& step) {
  const double percent = step.percent().value_or(0);
  const double base_ms = step.before.amount / kMilliseconds.size;
  const double new_ms = step.after.amount / kMilliseconds.size;
  answer.is_finding = options.fail_above && percent > *options.fail_above;
  answer.facts.set("base_ms", base_ms)
      .set("new_ms", new_ms)
      .set("change_ms", step.amount() / kMilliseconds.size)
      .set("change_percent", percent)
      .set("failed", answer.is_finding);
  if (std::abs(percent) <= 100 * kNoticeableShare) {
    answer.say(fmt::format("The step takes as long as before: {:.3f} ms.", new_ms), Tone::good);
  } else {
    answer.say(fmt::format("The step is {:.1f}% {}: {:.3f} ms, against {:.3f} ms.", std::abs(percent),
                           percent > 0 ? "longer" : "shorter", new_ms, base_ms),
               percent > 0 ? Tone::warning : Tone::good);
  }
  if (answer.is_finding)
    answer.say(fmt::format("That is past the limit of {}%.", *options.fail_above), Tone::bad);
}

std::vector<std::string> notes_on(const profile::Difference& difference, const Run& base, const Run& next) {
  std::vector<std::string> notes;
  if (difference.leaves_out_pause)
    notes.emplace_back("Only one side shows the pause between two steps, so neither counts it.");
  if (base.is_gpu() != next.is_gpu())
    notes.emplace_back(
        "A GPU's kernels have other names than an NPU's: read the kinds rather than the types.");
  for (const Aspect aspect : difference.one_sided) {
    notes.push_back(
        fmt::format("No table of {}: only one side has {}.", form_of(aspect).name, form_of(aspect).needs));
  }
  return notes;
}

}  // namespace

Answer diff(const DiffOptions& options) {
  if (options.fail_above && !(*options.fail_above >= 0))
    throw usage_error("--fail-above takes a percentage of 0 or more");
  if (options.top < 1) throw usage_error("--top takes a number of 1 or more");
  require_workbook_name(options.output);
  Run base;
  Run next;
  parallel_invoke({[&] { base = read_run(options.base, options.host); },
                   [&] { next = read_run(options.next, options.host); }});
  const profile::Difference difference = profile::difference_of(base.ranks, next.ranks);

  Answer answer;
  answer.losses = base.losses;
  if (options.next.path != options.base.path || options.next.ranks != options.base.ranks ||
      base.losses.empty()) {
    answer.losses.append(next.losses);
  }
  say_verdict(answer, options, difference.step);
  answer.facts.set("base", describe(options.base, base)).set("new", describe(options.next, next));
  answer.say(fmt::format("Base: {} of {}. New: {} of {}. Tables are means for one step of one rank.",
                         counted(base.steps(), "step"), counted(base.ranks.size(), "rank"),
                         counted(next.steps(), "step"), counted(next.ranks.size(), "rank")),
             Tone::quiet);
  std::vector<Table> tables = {table_of(kOverall, difference.overall), table_of(kRanks, difference.ranks)};
  answer.say(kOverall.meaning, Tone::heading);
  answer.show(tables.front());
  const double step = difference.step.before.amount;
  show_changes(answer, kRanks, difference.ranks, step, options.top);
  for (const auto& [aspect, changes] : difference.breakdowns) {
    tables.push_back(table_of(form_of(aspect), changes));
    double largest = 0;
    for (const Change& change : changes) largest = std::max(largest, change.before.amount);
    show_changes(answer, form_of(aspect), changes,
                 aspect >= Aspect::memory ? largest : std::min(largest, step), options.top);
  }
  for (const Table& table : tables) answer.facts.set(table.name(), table);

  const std::vector<std::string> notes = notes_on(difference, base, next);
  answer.facts.set("notes", notes);
  if (!notes.empty()) answer.say(fmt::format("\n{}", fmt::join(notes, "\n")), Tone::quiet);
  write_workbook(answer, options.output, tables);
  return answer;
}

}  // namespace npuscope::api
