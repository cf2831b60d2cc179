#include "api/watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "api/rank_steps.h"
#include "api/watch_tables.h"
#include "base/parallel.h"
#include "base/text.h"
#include "io/table_file.h"

namespace npuscope::api {

namespace {

constexpr std::size_t kHitsShown = 20;

// What watching some steps has found.
struct Findings {
  std::vector<WatchRow> hits;
  std::vector<WatchRow> unchecked;
  std::vector<dump::RuleTally> tallies;
  std::vector<bool> is_node_found;
  std::uint64_t tensors = 0;
  std::size_t dumps = 0;
  Losses losses;

  void merge(Findings other) {
    std::ranges::move(other.hits, std::back_inserter(hits));
    std::ranges::move(other.unchecked, std::back_inserter(unchecked));
    tallies.resize(std::max(tallies.size(), other.tallies.size()));
    for (std::size_t rule = 0; rule < other.tallies.size(); ++rule) tallies[rule].merge(other.tallies[rule]);
    is_node_found.resize(std::max(is_node_found.size(), other.is_node_found.size()));
    for (std::size_t node = 0; node < other.is_node_found.size(); ++node) {
      if (other.is_node_found[node]) is_node_found[node] = true;
    }
    tensors += other.tensors;
    dumps += other.dumps;
    losses.append(other.losses);
  }
};

dump::WatchSelection selection_of(const WatchOptions& options) {
  const std::string io = to_lower(options.io);
  dump::WatchSelection selection{
      .nodes = options.nodes, .sources = options.sources, .inputs = io != "output", .outputs = io != "input"};
  if (!io.empty() && selection.inputs == selection.outputs) throw usage_error("io is input or output");
  if (options.category.empty()) return selection;
  const auto found = std::ranges::find(dump::kCategoryNames, to_lower(options.category));
  if (found == dump::kCategoryNames.end()) throw usage_error("a category is weight, gradient or activation");
  selection.category = static_cast<dump::Category>(found - dump::kCategoryNames.begin());
  return selection;
}

Findings findings_of(const dump::Dump& dump, dump::WatchResult result,
                     const std::vector<dump::WatchRule>& rules) {
  Findings findings{.tallies = std::move(result.tallies),
                    .is_node_found = std::move(result.is_node_found),
                    .tensors = result.tensors,
                    .dumps = 1,
                    .losses = dump.losses};
  findings.losses.append(result.losses);
  for (dump::WatchEvent& event : result.events) {
    const dump::Entry& entry = dump.entries[event.entry];
    (event.verdict.is_hit ? findings.hits : findings.unchecked)
        .push_back(
            {.step = dump.step,
             .rank = dump.rank,
             .graph = entry.graph == dump::kNone ? std::nullopt : std::optional(entry.graph),
             .name = std::string(dump.strings[entry.name]),
             .slot = std::string(event.item == dump::kNone ? "" : dump.strings[dump.items[event.item].slot]),
             .source = dump.source_line(entry),
             .rule = &rules[event.rule],
             .verdict = std::move(event.verdict)});
  }
  return findings;
}

Findings watch_rank(RankSteps& rank, const std::vector<std::int64_t>& steps,
                    const std::vector<dump::WatchRule>& rules, const dump::WatchSelection& selection) {
  Findings findings;
  for (const Step step : rank.steps(steps)) {
    const dump::Dump* const current = rank.read(step);
    if (current == nullptr) continue;
    const auto previous = [&](const dump::Entry& entry) {
      const Step before = rank.step_before(*current, entry);
      return before ? rank.read(before) : nullptr;
    };
    const dump::WatchedStep watched{*current, findings.dumps == 0, previous};
    findings.merge(findings_of(*current, dump::watch(watched, rules, selection), rules));
    rank.keep_only(current);
  }
  rank.keep_only(nullptr);
  findings.losses.append(rank.losses());
  return findings;
}

Findings watch_ranks(const WatchOptions& options, const std::vector<dump::WatchRule>& rules) {
  const dump::WatchSelection selection = selection_of(options);
  // This only refuses a step that is not there: the others stay at hand as previous steps.
  if (!options.steps.empty()) dump::choose_units(options.path, options.steps, options.ranks);
  std::vector<RankSteps> ranks = RankSteps::of(dump::choose_units(options.path, {}, options.ranks));
  std::vector<Findings> by_rank(ranks.size());
  parallel_for(ranks.size(), [&](std::size_t rank) {
    by_rank[rank] = watch_rank(ranks[rank], options.steps, rules, selection);
  });
  Findings findings;
  for (Findings& of_rank : by_rank) findings.merge(std::move(of_rank));
  std::ranges::stable_sort(findings.hits, {}, &WatchRow::step);
  std::ranges::stable_sort(findings.unchecked, {}, &WatchRow::step);
  return findings;
}

void require_something_watched(const WatchOptions& options, const Findings& findings) {
  if (findings.dumps == 0) {
    if (findings.losses.empty()) throw input_error(options.path, "has none of those steps on those ranks");
    throw Error(ErrorKind::input, findings.losses.entries().front().detail);
  }
  for (std::size_t node = 0; node < options.nodes.size(); ++node) {
    if (findings.is_node_found[node]) continue;
    throw input_error(options.path, fmt::format("has no dumped node that matches '{}'", options.nodes[node]));
  }
}

// A rule that the user asked for must not look passed where it was not checked. A first step has no
// previous one, which is no loss as long as a later step has.
void add_unchecked_losses(const WatchOptions& options, const std::vector<dump::WatchRule>& rules,
                          Findings& findings) {
  const auto was_checked = [](const dump::RuleTally& tally) { return tally.checked() > 0; };
  if (options.rules.empty() && std::ranges::any_of(findings.tallies, was_checked)) return;
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    dump::RuleTally tally = findings.tallies[rule];
    if (was_checked(tally)) tally.by_obstacle[static_cast<std::size_t>(dump::Obstacle::no_previous)] = 0;
    const std::uint64_t left = std::reduce(tally.by_obstacle.begin() + 1, tally.by_obstacle.end());
    if (left == 0 && was_checked(tally)) continue;
    findings.losses.add({.kind = "unchecked_rule",
                         .unit = "rule",
                         .file = options.path.string(),
                         .detail = left == 0 ? "no chosen tensor is of the kind that it watches"
                                             : "tensors not checked: " + obstacles_text(tally),
                         .affects = "the hits of " + rules[rule].name});
  }
}

void say_conclusion(const Findings& findings, Answer& answer) {
  const std::string scope = counted(findings.tensors, "tensor");
  if (findings.hits.empty()) {
    answer.say(fmt::format("No hit in {}.", scope), findings.losses.empty() ? Tone::good : Tone::warning);
    return;
  }
  const auto say_hit = [&](std::string_view title, const WatchRow& hit) {
    answer.say(fmt::format("{}: {}{}", title, hit.tensor(), place_text(hit.step, hit.rank)));
    answer.say(fmt::format("  {}: {}", hit.rule->name, hit.verdict.reason));
    if (!hit.source.empty()) answer.say("  at " + hit.source);
  };
  answer.say(fmt::format("{} in {}.", counted(findings.hits.size(), "hit"), scope), Tone::bad);
  say_hit("First", findings.hits.front());
  // Harmless hits, such as a bias that starts at zero, must not bury this one.
  const auto overflow = std::ranges::find_if(findings.hits, [](const WatchRow& hit) {
    return hit.rule->condition == dump::kOperatorOverflow || hit.rule->uses(dump::Quantity::non_finite_count);
  });
  if (overflow != findings.hits.end() && overflow != findings.hits.begin())
    say_hit("First overflow", *overflow);
}

}  // namespace

Answer watch(const WatchOptions& options) {
  const auto rules = std::make_shared<std::vector<dump::WatchRule>>();
  for (const std::string& text : options.rules) rules->push_back(dump::parse_watch_rule(text));
  if (rules->empty()) *rules = dump::recommended_rules();
  require_outside(options.output, options.path);
  Findings findings = watch_ranks(options, *rules);
  require_something_watched(options, findings);
  add_unchecked_losses(options, *rules, findings);

  Answer answer{.losses = findings.losses, .is_finding = !findings.hits.empty()};
  say_conclusion(findings, answer);
  const Table hits = hits_table(std::move(findings.hits), rules);
  const Table outcomes = rules_table(rules, findings.tallies);
  answer.facts.set("hits", hits)
      .set("unchecked", unchecked_table(std::move(findings.unchecked), rules))
      .set("rules", outcomes)
      .set("tensors", findings.tensors);
  if (hits.row_count() > 1) {
    answer.say("Hits in execution order", Tone::heading);
    answer.show(hits.head(kHitsShown, {"step", "rank", "rule", "reason", "tensor", "source"}));
  }
  if (hits.row_count() > kHitsShown) {
    answer.say(fmt::format("  and {} more; -o FILE.csv and --json list them all",
                           with_thousands(hits.row_count() - kHitsShown)),
               Tone::quiet);
  }
  answer.say(options.rules.empty() ? "Recommended rules" : "Rules", Tone::heading);
  answer.show(outcomes.head(rules->size(), {"rule", "hits_when", "checked", "hits", "not_checked"}));
  if (!options.output.empty()) {
    OutputSet outputs;
    write_csv_file(outputs, options.output, hits);
    outputs.commit();
    answer.say("Wrote " + options.output.string(), Tone::heading);
  }
  return answer;
}

}  // namespace npuscope::api
