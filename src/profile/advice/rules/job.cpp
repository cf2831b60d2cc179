// Why ranks wait for one another.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "profile/advice/job_ledger.h"

namespace npuscope::profile::advice {

namespace {

// Twice the micro-batches, or two virtual stages, halve the bubble.
constexpr double kShareOfBubbleSaved = 0.5;
constexpr double kShareThatOverlaps = 0.5;
constexpr std::size_t kStragglersNamed = 3;

Nanos take_from(std::initializer_list<Pool*> pools, Nanos amount) {
  Nanos taken = 0;
  for (Pool* pool : pools) taken += take_up_to(pool->unclaimed, amount - taken);
  return taken;
}

std::string evidence_of(const std::vector<Straggler>& stragglers) {
  std::vector<std::string> sentences;
  for (const Straggler& one : stragglers) {
    if (sentences.size() < kStragglersNamed) sentences.push_back(one.evidence);
  }
  if (stragglers.size() > kStragglersNamed)
    sentences.push_back(fmt::format("{} more are slow.", stragglers.size() - kStragglersNamed));
  return fmt::format("{}", fmt::join(sentences, " "));
}

// All wait for the slowest, so the delays of several do not add up.
Claim slow_rank(JobLedger& job) {
  if (job.stragglers.ranks.empty()) return {};
  const Straggler& slowest = job.stragglers.ranks.front();
  // The slow rank does not wait itself. Any idle time of its own has gone to the rules for that.
  const Nanos own_share = slowest.delay / std::ssize(job.ranks);
  const Nanos computing =
      take_up_to(job.computing, std::min(own_share, slowest.extra_computing / std::ssize(job.ranks)));
  return {computing + take_from({&job.collective_waits, &job.pipeline_waits, &job.transfers},
                                slowest.delay - own_share),
          evidence_of(job.stragglers.ranks)};
}

Claim slow_link(JobLedger& job) {
  if (job.stragglers.links.empty()) return {};
  return {take_from({&job.collective_waits, &job.transfers}, job.stragglers.links.front().delay),
          evidence_of(job.stragglers.links)};
}

std::string loss_share(const StageWork& work) {
  if (work.in_loss == 0 || work.in_layers == 0) return "";
  return fmt::format(
      " Its output layer and loss take {}, as much as {:.1f} layers; it has {}.", time_text(work.in_loss),
      static_cast<double>(work.in_loss) / static_cast<double>(work.in_layers) * work.layers, work.layers);
}

// With only the last stage at hand, the others are taken to have its layers and nothing else.
Claim lone_stage_imbalance(JobLedger& job, const StageWork& work) {
  const Nanos stages = std::max<Nanos>(work.stage_count, 2);
  return {take_up_to(job.computing, work.in_loss - work.in_loss / stages),
          fmt::format("Only {} was seen, and the others are taken to have as many layers.{}", work.name,
                      loss_share(work))};
}

Claim stage_imbalance(JobLedger& job) {
  std::map<std::string, std::vector<const RankAdvice*>> ranks_by_stage;
  for (const RankAdvice& rank : job.ranks) {
    if (!rank.stage.name.empty()) ranks_by_stage[rank.stage.name].push_back(&rank);
  }
  struct Stage {
    Nanos computing = 0;
    const StageWork* work = nullptr;
  };
  std::vector<Stage> stages;
  Nanos sum = 0;
  for (auto& [name, ranks] : ranks_by_stage) {
    // The median, so that one slow rank does not pass for a heavy stage.
    std::ranges::stable_sort(ranks, {}, [](const RankAdvice* rank) { return rank->split.computing; });
    const auto detailed = std::ranges::max_element(ranks, {}, &RankAdvice::has_kernels);
    stages.push_back({ranks[(ranks.size() - 1) / 2]->split.computing, &(*detailed)->stage});
    sum += stages.back().computing;
  }
  if (stages.empty()) return {};
  if (stages.size() == 1) return lone_stage_imbalance(job, *stages.front().work);
  const Stage& lightest = *std::ranges::min_element(stages, {}, &Stage::computing);
  const Stage& heaviest = *std::ranges::max_element(stages, {}, &Stage::computing);
  return {
      take_from({&job.pipeline_waits, &job.collective_waits, &job.transfers},
                heaviest.computing - sum / std::ssize(stages)),
      fmt::format("The pipeline goes at the pace of {}, which computes for {} a step, against {} on {}.{}",
                  heaviest.work->name, time_text(heaviest.computing), time_text(lightest.computing),
                  lightest.work->name, loss_share(*heaviest.work))};
}

Claim blame_pool(Pool& pool, std::string_view doing, double share) {
  std::string evidence = fmt::format("A rank spends {} a step {}: {}.", time_text(pool.total), doing,
                                     largest_of(pool.operators));
  if (pool.unclaimed < pool.total)
    evidence += fmt::format(" Other findings account for {} of it.", time_text(pool.total - pool.unclaimed));
  return {take(pool.unclaimed, share), evidence};
}

Claim pipeline_bubble(JobLedger& job) {
  Claim claim = blame_pool(job.pipeline_waits, "waiting for other stages", kShareOfBubbleSaved);
  const StageWork& work = std::ranges::max_element(job.ranks, {}, [](const RankAdvice& rank) {
                            return rank.stage.micro_batches;
                          })->stage;
  if (work.micro_batches > 0 && work.stage_count > 1) {
    claim.evidence +=
        fmt::format(" Micro-batches: {}, for {}.", work.micro_batches, counted(work.stage_count, "stage"));
  }
  const auto is_same_stage = [&](const RankAdvice& rank) { return rank.stage.name == work.name; };
  if (std::ranges::all_of(job.ranks, is_same_stage))
    claim.evidence += " The other stages' profiles would show whether one of them is too heavy.";
  return claim;
}

Claim communication_wait(JobLedger& job) {
  return blame_pool(job.collective_waits, "in collectives while nothing computes and no data moves", 1);
}

Claim exposed_communication(JobLedger& job) {
  return blame_pool(job.transfers, "communicating while nothing computes", kShareThatOverlaps);
}

Claim idle_time(JobLedger& job) {
  const Nanos idle = take(job.idle);
  return {idle, fmt::format("A device runs nothing for {} a step.", time_text(idle))};
}

constexpr auto kRules = std::to_array<JobRule>({
    {"slow_rank", kFault, slow_rank,
     "`advise --rank N` gives its own findings, and `diff --base-rank PEER --new-rank N` shows where it "
     "differs. If every kernel is slower, check the card; if it idles, its host and its data."},
    {"slow_link", kFault, slow_link,
     "Check the cable, port and switch of that link, or move the job off that node. `cluster` lists every "
     "link."},
    {"stage_imbalance", kCost, stage_imbalance,
     "Give that stage fewer layers (--num-layer-list, or Megatron's --decoder-last-pipeline-num-layers), or "
     "make its extra work "
     "cheaper, such as with a fused cross entropy. `plan` works out the best split."},
    {"pipeline_bubble", kCost, pipeline_bubble,
     "Use more micro-batches a step, or virtual stages (--num-layers-per-virtual-pipeline-stage), or fewer "
     "stages."},
    {"communication_wait", kCost, communication_wait,
     "Ranks arrive at different times. Run `cluster` on all ranks to see who is late; even out their data, "
     "and bind each process to "
     "its own CPU cores."},
    {"exposed_communication", kCost, exposed_communication,
     "Overlap it with computing: --overlap-grad-reduce and --overlap-param-gather for data parallelism, "
     "fused matmul and "
     "communication for tensor parallelism. Keep the busiest group within a node."},
    {"idle_time", kCost, idle_time,
     "The host is the likely cause. With the operator table, `advise` says where and why."},
});

}  // namespace

std::span<const JobRule> job_rules() { return kRules; }

}  // namespace npuscope::profile::advice
