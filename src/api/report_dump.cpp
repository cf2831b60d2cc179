#include <algorithm>

#include "api/compare.h"
#include "api/graph.h"
#include "api/overflow.h"
#include "api/report_draft.h"
#include "api/watch.h"
#include "dump/analysis/statistics.h"
#include "dump/read/msprobe/folders.h"
#include "report/cells.h"
#include "report/dump/entries.h"
#include "report/dump/graph_nodes.h"
#include "report/dump/trends.h"

namespace npuscope::api {

namespace {

constexpr std::int64_t kTracePoints = 4000;

std::vector<std::int64_t> steps_of(const ProfileChoice& input) {
  return input.step ? std::vector{*input.step} : std::vector<std::int64_t>();
}

void attach_graphs(const GraphOptions& options, ReportDraft& draft) {
  draft.add("graph", graph(options));
  const std::vector<dump::Graph> graphs = graphs_of(options);
  draft.page.attach("nodes", report::graph_nodes(graphs));
}

// The origin's step and rank or, without one, the last step of the first rank.
const dump::Unit& unit_to_show(const std::vector<dump::Unit>& units, const Suspects& suspects) {
  const auto found = std::find_if(units.rbegin(), units.rend(), [&](const dump::Unit& unit) {
    return suspects.origin ? unit.step == suspects.origin->step && unit.rank == suspects.origin->rank
                           : unit.rank == units.front().rank;
  });
  return found == units.rend() ? units.front() : *found;
}

}  // namespace

void draft_dump(const ReportOptions& options, ReportDraft& draft) {
  const ProfileChoice& input = options.input;
  GraphOptions graphs{.path = input.path};
  if (!input.ranks.empty()) graphs.rank = input.ranks.front();
  if (dump::find_units(input.path).empty()) return attach_graphs(graphs, draft);

  const std::vector<dump::Unit> units = dump::choose_units(input.path, steps_of(input), input.ranks);
  Suspects suspects;
  draft.add("overflow", overflow({input.path, steps_of(input), input.ranks}, suspects));
  std::vector<std::string> notable;
  if (suspects.origin) notable.push_back(suspects.origin->name);
  draft.attempt("watchpoints", [&] {
    const Answer hits = watch({.path = input.path, .steps = steps_of(input), .ranks = input.ranks});
    draft.add("watch", hits);
    for (const Value& name : report::cells_of(hits.facts["hits"], "name")) notable.emplace_back(name.text());
  });

  const dump::Unit& unit = unit_to_show(units, suspects);
  const bool is_msprobes = unit.kind == dump::msprobe::kKind;
  draft.attempt("entries", [&] {
    dump::Dump shown = unit.read();
    if (!is_msprobes) dump::complete_statistics(shown);
    const std::uint32_t focus = suspects.origin ? suspects.origin->position : 0;
    draft.page.attach("trends", report::tensor_trends(shown, units, notable));
    report::attach_entries(draft.page, shown, nullptr, focus);
  });
  if (!is_msprobes) draft.attempt("graph", [&] { attach_graphs(graphs, draft); });
}

void draft_dump_pair(const ReportOptions& options, ReportDraft& draft) {
  CompareOptions request{
      .runs = {options.input.path, options.other, steps_of(options.input), options.input.ranks},
      .trace_points = kTracePoints};
  // Only one pair is held. Which one has the origin is known at the end, so that one may be read again.
  std::shared_ptr<const dump::Comparison> shown;
  const auto keep_first = [&](const UnitPair&, const std::shared_ptr<const dump::Comparison>& comparison) {
    if (!shown) shown = comparison;
  };
  Suspects suspects;
  draft.add("compare", compare(request, keep_first, suspects));
  const std::optional<dump::Suspect>& origin = suspects.origin;
  if (origin && (origin->step != shown->target.step || origin->rank != shown->target.rank)) {
    if (origin->step && origin->step != shown->target.step) request.runs.steps = {*origin->step};
    if (origin->rank && origin->rank != shown->target.rank) request.runs.ranks = {*origin->rank};
    const auto keep_origins = [&](const UnitPair&,
                                  const std::shared_ptr<const dump::Comparison>& comparison) {
      if (comparison->target.step == origin->step && comparison->target.rank == origin->rank)
        shown = comparison;
    };
    Suspects again;
    compare(request, keep_origins, again);
  }
  report::attach_entries(draft.page, shown->target, shown.get(), origin ? origin->position : 0);
}

}  // namespace npuscope::api
