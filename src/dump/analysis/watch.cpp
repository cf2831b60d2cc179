#include "dump/analysis/watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hash_map.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
#include "dump/analysis/lookup.h"
#include "tensor/distance.h"

namespace npuscope::dump {

namespace {

// One tensor, and all that is to be checked on it.
struct Job {
  std::uint32_t entry = 0;
  std::uint32_t item = kNone;
  std::vector<std::uint32_t> rules;
  const Dump* previous_dump = nullptr;
  const Item* previous_item = nullptr;

  // One for each of `rules`.
  std::vector<Verdict> verdicts;
  std::vector<std::string> failures;
};

std::vector<bool> choose_entries(const Dump& dump, const WatchSelection& selection,
                                 std::vector<bool>& is_node_found) {
  std::vector<bool> chosen(dump.entries.size(), selection.nodes.empty());
  for (const std::string& node : selection.nodes) {
    const std::vector<std::uint32_t> found = find_entries(dump, node);
    for (const std::uint32_t index : found) chosen[index] = true;
    is_node_found.push_back(!found.empty());
  }
  for (std::size_t index = 0; index < chosen.size() && !selection.sources.empty(); ++index) {
    const auto is_source = [&](const std::string& place) {
      return is_called_from(dump, dump.entries[index], place);
    };
    chosen[index] = chosen[index] && std::ranges::any_of(selection.sources, is_source);
  }
  return chosen;
}

class Planner {
 public:
  Planner(const WatchedStep& step, const std::vector<WatchRule>& rules, const WatchSelection& selection)
      : step_(step), dump_(step.dump), rules_(rules), selection_(selection) {}

  void add_jobs(std::uint32_t entry_index, std::vector<Job>& jobs) {
    const Entry& entry = dump_.entries[entry_index];
    for (std::uint32_t index = entry.first_item; index < entry.first_item + entry.item_count; ++index) {
      const Item& item = dump_.items[index];
      const bool is_wanted = item.role == Role::output ? selection_.outputs : selection_.inputs;
      if (!is_wanted || item.kind != ItemKind::tensor || item.inferred) continue;
      if (item.elements == 0 && item.file == StringId::none && !item.absent) continue;
      const Category category = category_of(dump_, entry, item);
      if (selection_.category.value_or(category) != category) continue;
      Job job{.entry = entry_index, .item = index};
      for (std::uint32_t rule = 0; rule < rules_.size(); ++rule) {
        if (!applies(rules_[rule], entry, item, category)) continue;
        job.rules.push_back(rule);
        if (rules_[rule].needs_previous() && item.file != StringId::none) find_previous(job);
      }
      if (!job.rules.empty()) jobs.push_back(std::move(job));
    }
  }

 private:
  bool applies(const WatchRule& rule, const Entry& entry, const Item& item, Category category) const {
    if (rule.condition == kOperatorOverflow || rule.category.value_or(category) != category) return false;
    if (rule.condition == kInitialization && !step_.is_first) return false;
    const bool is_argument = (item.role == Role::input && selection_.outputs) || is_constant(dump_, entry);
    if (rule.skips_arguments && is_argument) return false;
    const auto& types = rule.operator_types;
    return types.empty() || std::ranges::find(types, to_lower(operator_type(dump_, entry))) != types.end();
  }

  void find_previous(Job& job) {
    const Entry& entry = dump_.entries[job.entry];
    const Dump* const previous = step_.previous(entry);
    if (previous == nullptr) return;
    auto& entries = entries_by_name_[previous];
    if (entries.empty()) {
      for (const Entry& other : previous->entries) entries.emplace(previous->strings[other.name], &other);
    }
    const auto found = entries.find(dump_.strings[entry.name]);
    if (found == entries.end()) return;
    job.previous_dump = previous;
    job.previous_item = find_slot(*previous, *found->second, dump_.strings[dump_.items[job.item].slot]);
  }

  const WatchedStep& step_;
  const Dump& dump_;
  const std::vector<WatchRule>& rules_;
  const WatchSelection& selection_;
  std::map<const Dump*, HashMap<std::string_view, const Entry*>> entries_by_name_;
};

std::optional<Tensor> try_to_open(const Dump& dump, const Item* item, std::vector<std::string>& failures) {
  if (item == nullptr || item->file == StringId::none) return std::nullopt;
  try {
    return dump.open(dump, *item);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    failures.emplace_back(error.what());
    return std::nullopt;
  }
}

void check(const Dump& dump, const std::vector<WatchRule>& rules, Job& job) {
  const Item& item = dump.items[job.item];
  const std::optional<Tensor> tensor = try_to_open(dump, &item, job.failures);
  if (tensor && tensor->count() == 0) return;
  ScanRequest request;
  for (const std::uint32_t index : job.rules) {
    const WatchRule& rule = rules[index];
    if (rule.uses(Quantity::sd)) request.wants_deviation = true;
    if (rule.uses(Quantity::range_percentage)) request.ranges.push_back(rule.range);
    if (rule.needs_previous()) request.closeness.push_back(rule.closeness);
  }
  Obstacle change_obstacle = tensor ? Obstacle::no_previous : Obstacle::no_elements;
  if (tensor && job.previous_dump != nullptr) {
    request.previous = try_to_open(*job.previous_dump, job.previous_item, job.failures);
    if (request.previous && !have_like_shapes(*tensor, *request.previous)) {
      request.previous.reset();
      change_obstacle = Obstacle::previous_not_comparable;
    }
  }
  const Measurement measurement =
      tensor ? measure(scan_tensor(*tensor, request)) : measure(dump, item, request.ranges);

  auto range = measurement.counts_in_range.begin();
  auto change = measurement.changes.begin();
  job.verdicts.reserve(job.rules.size());
  for (const std::uint32_t index : job.rules) {
    RuleMeasurement own{.change_obstacle = change_obstacle};
    if (rules[index].uses(Quantity::range_percentage)) own.count_in_range = *range++;
    if (rules[index].needs_previous() && request.previous) own.change = *change++;
    job.verdicts.push_back(measurement.count > 0 ? judge(rules[index], measurement, own)
                                                 : Verdict{.obstacle = Obstacle::no_elements});
  }
}

void record(WatchEvent event, WatchResult& result) {
  const Obstacle obstacle = event.verdict.obstacle;
  RuleTally& tally = result.tallies[event.rule];
  ++tally.by_obstacle[static_cast<std::size_t>(obstacle)];
  if (event.verdict.is_hit) ++tally.hits;
  const bool is_ruled_out = obstacle == Obstacle::no_elements || obstacle == Obstacle::no_overflow_records;
  if (event.verdict.is_hit || (obstacle != Obstacle::none && !is_ruled_out))
    result.events.push_back(std::move(event));
}

// The device's report is of a whole entry, and is shown at its first output.
void check_overflow(const Dump& dump, std::uint32_t entry_index, std::uint32_t rule, WatchResult& result) {
  const Entry& entry = dump.entries[entry_index];
  if (entry.kind != EntryKind::op) return;
  WatchEvent event{.entry = entry_index, .rule = rule, .verdict = {.is_hit = entry.overflowed}};
  if (entry.overflowed) {
    const auto items = dump.items_of(entry);
    const auto output = std::ranges::find(items, Role::output, &Item::role);
    if (output != items.end()) event.item = entry.first_item + (output - items.begin());
    const std::string_view cause = dump.strings[entry.overflow_cause];
    event.verdict.reason =
        fmt::format("the device reported an overflow{}{}", cause.empty() ? "" : ": ", cause);
  } else if (dump.task != "async" && dump.task != "nan_check") {
    event.verdict.obstacle = Obstacle::no_overflow_records;
  }
  record(std::move(event), result);
}

}  // namespace

void RuleTally::merge(const RuleTally& other) {
  hits += other.hits;
  std::ranges::transform(by_obstacle, other.by_obstacle, by_obstacle.begin(), std::plus());
}

WatchResult watch(const WatchedStep& step, const std::vector<WatchRule>& rules,
                  const WatchSelection& selection) {
  const Dump& dump = step.dump;
  WatchResult result{.tallies = std::vector<RuleTally>(rules.size())};
  const std::vector<bool> chosen = choose_entries(dump, selection, result.is_node_found);
  Planner planner(step, rules, selection);
  std::vector<Job> jobs;
  for (std::uint32_t entry = 0; entry < chosen.size(); ++entry) {
    if (chosen[entry]) planner.add_jobs(entry, jobs);
  }
  result.tensors = jobs.size();
  Progress progress("watching", jobs.size());
  parallel_for(jobs.size(), [&](std::size_t index) {
    check(dump, rules, jobs[index]);
    progress.advance();
  });

  auto job = jobs.begin();
  for (std::uint32_t entry = 0; entry < chosen.size(); ++entry) {
    for (; job != jobs.end() && job->entry == entry; ++job) {
      for (std::size_t index = 0; index < job->verdicts.size(); ++index) {
        record({entry, job->item, job->rules[index], std::move(job->verdicts[index])}, result);
      }
      for (std::string& failure : job->failures) {
        result.losses.add(
            {.kind = "unreadable_tensor",
             .unit = "tensor",
             .file = dump.path.string(),
             .detail = std::move(failure),
             .affects = "the rules on " + dump.name_of(dump.entries[entry], dump.items[job->item])});
      }
    }
    const Category category = dump.entries[entry].category;
    if (!chosen[entry] || selection.category.value_or(category) != category) continue;
    for (std::uint32_t rule = 0; rule < rules.size(); ++rule) {
      if (rules[rule].condition == kOperatorOverflow) check_overflow(dump, entry, rule, result);
    }
  }
  return result;
}

}  // namespace npuscope::dump
