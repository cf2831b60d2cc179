#include <fmt/core.h>

#include <algorithm>

#include "api/advise.h"
#include "api/cluster.h"
#include "api/diff.h"
#include "api/layers.h"
#include "api/plan.h"
#include "api/profile_summary.h"
#include "api/report_draft.h"
#include "base/parallel.h"
#include "report/cells.h"
#include "report/profile/link_matrix.h"
#include "report/profile/memory.h"
#include "report/profile/operators.h"
#include "report/profile/schedule.h"
#include "report/profile/timeline.h"

namespace npuscope::api {

namespace {

using report::cells_of;

// Up to so many ranks are all shown in detail. Of more, the slowest few and one of each pipeline stage.
constexpr std::size_t kAllRanks = 8;
constexpr std::size_t kMostSlowRanks = 4;
constexpr std::size_t kMostStages = 32;
// The ranks that are shown in detail share these.
constexpr std::size_t kMostSlices = 400'000;
constexpr std::size_t kMostOperatorRows = 16'000;

std::vector<std::int64_t> ranks_in_detail(const Value& summary, const Value& cluster) {
  std::set<std::int64_t> with_operators;
  for (const Value& rank : cells_of(summary["devices"], "rank"))
    with_operators.insert(rank.integer().value_or(0));
  if (with_operators.size() <= kAllRanks) return {with_operators.begin(), with_operators.end()};

  std::set<std::int64_t> chosen = {*with_operators.begin()};
  for (const Value& slow : cells_of(cluster["slow_ranks"], "rank")) {
    const std::int64_t rank = slow.integer().value_or(0);
    if (chosen.size() <= kMostSlowRanks && with_operators.contains(rank)) chosen.insert(rank);
  }
  const std::vector<Value> ranks = cells_of(cluster["step_times"], "rank");
  const std::vector<Value> stages = cells_of(cluster["step_times"], "stage");
  std::set<std::optional<std::int64_t>> seen;
  for (std::size_t row = 0; row < ranks.size() && seen.size() < kMostStages; ++row) {
    const std::int64_t rank = ranks[row].integer().value_or(0);
    if (with_operators.contains(rank) && seen.insert(stages[row].integer()).second) chosen.insert(rank);
  }
  return {chosen.begin(), chosen.end()};
}

Value without(const Value& facts, std::initializer_list<std::string_view> keys) {
  Value::Object kept;
  std::ranges::copy_if(facts.members(), std::back_inserter(kept),
                       [&](const Member& member) { return std::ranges::count(keys, member.key) == 0; });
  return kept;
}

// Leaves what the page shows of the layers.
Answer without_row_lists(Answer answer) {
  Value::Array ranks;
  for (const Value& rank : answer.facts["ranks"].items())
    ranks.push_back(without(rank, {"forward_norm_rows", "backward_norm_rows", "parts", "steps"}));
  answer.facts.set("ranks", std::move(ranks));
  return answer;
}

void keep_typical_step(profile::Structure& structure) {
  if (structure.steps.empty()) return;
  structure.steps = {structure.steps[structure.typical_step]};
  structure.typical_step = 0;
}

struct RankDetail {
  std::uint32_t rank = 0;
  bool has_memory = false;
  Value schedule;
  profile::RankLayers layers;
};

template <class Row>
void keep_rows(std::vector<Row>& rows, const std::vector<std::size_t>& kept) {
  std::vector<Row> chosen;
  chosen.reserve(kept.size());
  for (const std::size_t row : kept) chosen.push_back(rows[row]);
  rows = std::move(chosen);
}

// Counters go by an operator's row, so they must follow it.
void keep_step(profile::Profile& profile, std::int64_t step) {
  const auto rows = std::make_shared<std::vector<std::size_t>>();
  for (std::size_t row = 0; row < profile.ops.size(); ++row) {
    if (profile.ops[row].step == step) rows->push_back(row);
  }
  keep_rows(profile.ops, *rows);
  if (!profile.launches.empty()) keep_rows(profile.launches, *rows);
  for (profile::Counter& counter : profile.counters) {
    counter.value = [rows, value = std::move(counter.value)](std::size_t row) { return value((*rows)[row]); };
  }
}

// The start of the first operator that is shown.
Nanos origin_of(const profile::Profile& profile, std::optional<std::int64_t> step) {
  std::optional<Nanos> origin;
  for (const profile::Op& op : profile.ops) {
    if (!step || op.step == *step) origin = std::min(origin.value_or(op.start), op.start);
  }
  return origin.value_or(0);
}

RankDetail attach_rank(profile::Profile& profile, const ProfileChoice& choice, report::Page& page) {
  RankDetail detail{.rank = profile.rank.value_or(0)};
  const profile::OpClasses classes(profile);
  const Nanos origin = origin_of(profile, choice.step);
  detail.layers = analyse_layers(profile, classes, choice.step);
  detail.schedule = report::rank_schedule(profile, detail.layers.structure, origin);
  keep_typical_step(detail.layers.structure);
  if (choice.step) keep_step(profile, *choice.step);

  const auto attach = [&](std::string_view name, const Value& data) {
    page.attach(fmt::format("{}-{}", name, detail.rank), data);
  };
  const std::size_t sharing = choice.ranks.size();
  parallel_invoke(
      {[&] { attach("operators", report::operator_tables(profile, classes, kMostOperatorRows / sharing)); },
       [&] { attach("timeline", report::timeline_lanes(profile, classes, origin, kMostSlices / sharing)); }});
  const Table memory = report::memory_curve(profile, origin);
  detail.has_memory = memory.row_count() > 0;
  attach("memory", memory);
  return detail;
}

void add_details(std::vector<RankDetail> details, const ProfileChoice& choice, ReportDraft& draft) {
  Value::Array ranks;
  Value::Array with_memory;
  Value::Array schedules;
  std::vector<profile::RankLayers> layers;
  for (RankDetail& detail : details) {
    layers.push_back(std::move(detail.layers));
    ranks.emplace_back(detail.rank);
    if (detail.has_memory) with_memory.emplace_back(detail.rank);
    schedules.push_back(detail.schedule);
  }
  draft.attempt("layers",
                [&] { draft.add("layers", without_row_lists(layers_of(std::move(layers), choice.path))); });
  draft.page.attach("schedules", std::move(schedules));
  draft.manifest.set("ranks", std::move(ranks)).set("memory_ranks", std::move(with_memory));
}

// Reading takes most of the time, so every analysis uses the same profile.
void draft_only_rank(const ProfileChoice& input, ReportDraft& draft) {
  Losses losses;
  const auto visit = [&](std::size_t, profile::Profile& profile) {
    const ProfileChoice choice{input.path, {profile.rank.value_or(0)}, input.step};
    std::optional<Answer> advice;
    draft.attempt("advice", [&] { advice = advise({input}, profile); });
    const bool has_operators = std::ranges::any_of(
        profile.ops, [&](const profile::Op& op) { return !input.step || op.step == *input.step; });
    std::vector<RankDetail> details;
    if (has_operators) details.push_back(attach_rank(profile, choice, draft.page));
    // The summary comes last because it drops the other steps, but leads the answer.
    draft.add("summary", profile_summary(input, profile));
    if (advice) draft.add("advise", *advice);
    if (has_operators) add_details(std::move(details), choice, draft);
  };
  for_each_profile(choose_ranks(input), {.communication = true, .memory = true, .host = true}, input.step,
                   losses, visit);
  draft.add_losses(losses);
}

// The ranks may not fit in memory together, so each analysis reads them for itself.
void draft_ranks(const ProfileChoice& input, std::size_t rank_count, ReportDraft& draft) {
  const Answer summary = profile_summary(input);
  draft.add("summary", summary);
  draft.attempt("advice", [&] { draft.add("advise", advise({input})); });

  Answer ranks;
  draft.attempt("comparison of the ranks", [&] {
    ranks = cluster({input});
    ranks.facts = without(ranks.facts, {"communication", "bandwidths", "links"})
                      .set("link_matrix", report::link_matrix(ranks.facts["links"]));
    draft.add("cluster", ranks);
  });

  const ProfileChoice detailed{input.path, ranks_in_detail(summary.facts, ranks.facts), input.step};
  if (summary.facts["ops"].integer() == 0) return;
  Losses losses;
  std::vector<RankDetail> details =
      summarise_ranks(detailed, {.memory = true, .host = true}, losses,
                      [&](profile::Profile& profile) { return attach_rank(profile, detailed, draft.page); });
  draft.add_losses(losses);
  add_details(std::move(details), detailed, draft);
  if (detailed.ranks.size() < rank_count) {
    draft.notes.push_back(fmt::format(
        "Operators, layers, timeline and memory are shown for {} of {} ranks ({}): {}.",
        detailed.ranks.size(), rank_count, as_ranges({detailed.ranks.begin(), detailed.ranks.end()}),
        cells_of(summary.facts["devices"], "rank").size() > kAllRanks
            ? "the slow ones and one of each stage. --rank chooses others"
            : "the others list no operators"));
  }
}

}  // namespace

void draft_profile(const ReportOptions& options, ReportDraft& draft) {
  const ProfileChoice& input = options.input;
  const std::size_t rank_count = choose_ranks(input).size();
  if (rank_count == 1) {
    draft_only_rank(input, draft);
  } else {
    draft_ranks(input, rank_count, draft);
  }
  if (options.devices || options.global_batch || options.memory_gb) {
    draft.add("plan", plan({.paths = {input.path},
                            .step = input.step,
                            .devices = options.devices,
                            .global_batch = options.global_batch,
                            .memory_gb = options.memory_gb}));
  }
}

void draft_profile_pair(const ReportOptions& options, ReportDraft& draft) {
  draft.add("diff", diff({options.input, {options.other, options.input.ranks, options.input.step}}));
}

}  // namespace npuscope::api
