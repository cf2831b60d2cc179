#include "profile/advice/rank_advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "profile/advice/pipes.h"
#include "profile/layers/schedule.h"

namespace npuscope::profile::advice {

namespace {

bool has_details(const ChosenSteps& steps) {
  return std::ranges::any_of(steps.exchanges(), &Exchange::details);
}

StageWork stage_work(const RankLedger& ledger) {
  const ChosenSteps& steps = ledger.steps;
  StageWork work;
  bool has_embedding = false;
  for (const StepWindow& window : steps.windows()) {
    work.layers = std::max(work.layers, window.step->layers);
    work.micro_batches = std::max(work.micro_batches, window.step->micro_batches);
    for (const Part& part : window.step->parts) {
      const Nanos compute = part.cost.compute / static_cast<Nanos>(steps.count());
      if (part.kind == PartKind::forward || part.kind == PartKind::backward) work.in_layers += compute;
      if (part.kind == PartKind::loss || part.kind == PartKind::loss_backward) work.in_loss += compute;
      has_embedding = has_embedding || part.kind == PartKind::embedding;
    }
  }
  if (const std::optional<PipelinePlace> place = pipeline_place(ledger.profile)) {
    work.stage_count = place->stages;
    if (place->stages > 1) work.name = fmt::format("stage {}", place->stage);
  }
  const bool has_loss = work.in_loss > 0;
  if (work.stage_count == 0 && work.layers > 0 && !(has_embedding && has_loss) &&
      std::ranges::any_of(ledger.exchanges, &ExchangeAccount::is_pipeline)) {
    work.name = has_loss ? "the last stage" : has_embedding ? "the first stage" : "a middle stage";
  }
  return work;
}

void list_unclaimed_communication(const RankLedger& ledger, RankAdvice& advice) {
  const auto count = static_cast<Nanos>(ledger.steps.count());
  std::map<std::string, ExchangeAccount> by_label;
  for (const ExchangeAccount& account : ledger.exchanges) {
    ExchangeAccount& sum = by_label[label_of(*account.exchange)];
    sum = {nullptr, sum.waiting + account.waiting, sum.moving + account.moving, account.is_pipeline};
  }
  for (const auto& [label, sum] : by_label) {
    (sum.is_pipeline ? advice.pipeline_waits : advice.collective_waits)
        .push_back({label, sum.waiting / count});
    advice.transfers.push_back({label, sum.moving / count});
  }
  if (by_label.empty()) advice.transfers.push_back({"operators not on record", advice.split.exposed});
}

std::vector<std::string_view> blind_spots_of(const ChosenSteps& steps) {
  const Profile& profile = steps.profile();
  if (steps.windows().empty())
    return {"Kernels and idle time were not examined: keep kernel_details.csv or the raw capture."};
  std::vector<std::string_view> spots;
  if (profile.host_events.empty()) {
    spots.emplace_back(
        "Idle time cannot be traced to the framework's calls: record CPU activity, and keep the trace.");
  }
  if (profile.is_gpu) return spots;
  if (std::ranges::all_of(profile.op_infos,
                          [&](const OpInfo& info) { return profile.strings[info.inputs.shapes].empty(); })) {
    spots.emplace_back("No shapes, so alignment and fusible chains were not checked: record at level 1.");
  }
  if (std::ranges::none_of(kMemoryCounters,
                           [&](std::string_view name) { return profile.find_counter(name) != nullptr; })) {
    spots.emplace_back("Memory-bound kernels were not looked for: record with aic_metrics=PipeUtilization.");
  }
  if (!steps.exchanges().empty() && !has_details(steps)) {
    spots.emplace_back(
        "Waiting cannot be told from moving data: record at level 1, and keep communication.json.");
  }
  return spots;
}

}  // namespace

RankAdvice advise_rank(const ChosenSteps& steps) {
  RankLedger ledger(steps);
  const auto count = static_cast<Nanos>(steps.count());
  const TimeSplit& split = steps.split();
  RankAdvice advice{.rank = ledger.profile.rank.value_or(0),
                    .steps = steps.count(),
                    .has_kernels = !steps.windows().empty(),
                    .is_gpu = ledger.profile.is_gpu,
                    .split = {ledger.total() / count, split.computing / count, split.communication / count,
                              split.exposed / count, ledger.idle() / count},
                    .stage = stage_work(ledger),
                    .blind_spots = blind_spots_of(steps)};
  const auto apply = [&](std::span<const RankRule> rules) {
    for (const RankRule& rule : rules) {
      advice.claims.push_back({rule.claim(ledger), &rule});
      advice.claims.back().saving /= count;
    }
  };
  if (advice.has_kernels) {
    for (const auto family : {idle_rules, misplaced_kernel_rules, fusion_rules, core_use_rules})
      apply(family());
  }
  if (has_details(steps)) apply(transfer_rules());
  advice.computing =
      (advice.has_kernels ? std::reduce(ledger.kernels.begin(), ledger.kernels.end()) : split.computing) /
      count;
  list_unclaimed_communication(ledger, advice);
  return advice;
}

}  // namespace npuscope::profile::advice
