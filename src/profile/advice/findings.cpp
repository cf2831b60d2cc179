#include "profile/advice/findings.h"

#include <algorithm>
#include <map>

namespace npuscope::profile::advice {

namespace {

Pool pool_of(const std::vector<RankAdvice>& ranks, std::vector<NamedTime> RankAdvice::* list) {
  Pool pool;
  for (const RankAdvice& rank : ranks) {
    for (const NamedTime& one : rank.*list) {
      pool.operators.push_back({one.name, one.time / std::ssize(ranks)});
      pool.total += pool.operators.back().time;
    }
  }
  pool.unclaimed = pool.total;
  return pool;
}

TimeSplit mean_step(const std::vector<RankAdvice>& ranks) {
  TimeSplit mean;
  for (const auto field :
       {&TimeSplit::computing, &TimeSplit::communication, &TimeSplit::exposed, &TimeSplit::free}) {
    for (const RankAdvice& rank : ranks) mean.*field += rank.split.*field / std::ssize(ranks);
  }
  mean.span = mean.computing + mean.exposed + mean.free;
  return mean;
}

class FindingList {
 public:
  explicit FindingList(const std::vector<RankAdvice>& ranks)
      : advice_{mean_step(ranks)}, is_gpu_(ranks.front().is_gpu), unclaimed_(advice_.step.span) {}

  // Rules see different sets of ranks where some were pruned, so their means are held to the step again.
  template <class Ledger>
  void add(const Rule<Ledger>& rule, Claim claim, std::optional<std::uint32_t> rank) {
    const Nanos saving = take_up_to(unclaimed_, claim.saving);
    if (saving == 0) return;
    const bool matters =
        static_cast<double>(saving) >= rule.least_share * static_cast<double>(advice_.step.span);
    const std::string_view remedy = is_gpu_ && !rule.gpu_remedy.empty() ? rule.gpu_remedy : rule.remedy;
    (matters ? advice_.findings : advice_.minor_findings)
        .push_back({rule.kind, saving, std::move(claim.evidence), remedy, rank});
  }

  Advice ranked() && {
    std::ranges::stable_sort(advice_.findings, std::greater(), &Finding::saving);
    std::ranges::stable_sort(advice_.minor_findings, std::greater(), &Finding::saving);
    return std::move(advice_);
  }

 private:
  Advice advice_;
  bool is_gpu_;
  Nanos unclaimed_;
};

void add_rank_findings(const std::vector<RankAdvice>& ranks, FindingList& list) {
  std::map<std::string_view, std::vector<std::pair<const RankClaim*, std::uint32_t>>> by_kind;
  for (const RankAdvice& rank : ranks) {
    for (const RankClaim& claim : rank.claims) by_kind[claim.rule->kind].emplace_back(&claim, rank.rank);
  }
  for (const auto& [kind, claims] : by_kind) {
    Nanos mean = 0;
    for (const auto& one : claims) mean += one.first->saving / std::ssize(claims);
    const auto& [worst, rank] =
        *std::ranges::max_element(claims, {}, [](const auto& one) { return one.first->saving; });
    list.add(*worst->rule, {mean, worst->evidence}, rank);
  }
}

}  // namespace

Advice advise_job(const std::vector<RankAdvice>& ranks, const Stragglers& stragglers) {
  JobLedger job{.ranks = ranks,
                .stragglers = stragglers,
                .pipeline_waits = pool_of(ranks, &RankAdvice::pipeline_waits),
                .collective_waits = pool_of(ranks, &RankAdvice::collective_waits),
                .transfers = pool_of(ranks, &RankAdvice::transfers)};
  for (const RankAdvice& rank : ranks) job.computing += rank.computing / std::ssize(ranks);
  if (std::ranges::none_of(ranks, &RankAdvice::has_kernels)) job.idle = mean_step(ranks).free;

  FindingList list(ranks);
  for (const JobRule& rule : job_rules()) list.add(rule, rule.claim(job), std::nullopt);
  add_rank_findings(ranks, list);
  return std::move(list).ranked();
}

}  // namespace npuscope::profile::advice
