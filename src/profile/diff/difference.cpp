#include "profile/diff/difference.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace npuscope::profile {

namespace {

using Run = std::vector<StepCosts>;

bool all_have_pause(const Run& run) {
  return std::ranges::all_of(run, [](const StepCosts& rank) { return rank.pause.has_value(); });
}

template <class Get>
Tally mean_of(const Run& run, Get get) {
  double sum = 0;
  for (const StepCosts& rank : run) sum += std::invoke(get, rank);
  return {0, sum / static_cast<double>(run.size())};
}

void sort_by_change(std::vector<Change>& changes) {
  std::ranges::stable_sort(changes, std::greater(),
                           [](const Change& change) { return std::abs(change.amount()); });
}

// A mean over the ranks, or for memory's peaks the highest. Empty if no rank records the aspect.
std::optional<Breakdown> merged(const Run& run, Aspect aspect, const std::set<std::uint32_t>& skipped_ranks) {
  Breakdown all;
  double ranks = 0;
  for (const StepCosts& rank : run) {
    const auto breakdown = rank.breakdowns.find(aspect);
    if (breakdown == rank.breakdowns.end() || skipped_ranks.contains(rank.rank)) continue;
    ++ranks;
    for (const auto& [key, tally] : breakdown->second) {
      Tally& sum = all[key];
      sum.calls += tally.calls;
      sum.amount = aspect == Aspect::memory ? std::max(sum.amount, tally.amount) : sum.amount + tally.amount;
    }
  }
  if (ranks == 0) return std::nullopt;
  if (aspect == Aspect::memory) return all;
  for (auto& [key, sum] : all) sum = {sum.calls / ranks, sum.amount / ranks};
  return all;
}

// Of two runs on the same ranks, a rank that was pruned in one must not count in the other.
std::set<std::uint32_t> ranks_lacking(const Run& before, const Run& after, Aspect aspect) {
  std::set<std::uint32_t> lacking;
  if (!std::ranges::equal(before, after, {}, &StepCosts::rank, &StepCosts::rank)) return lacking;
  for (std::size_t index = 0; index < before.size(); ++index) {
    if (!before[index].breakdowns.contains(aspect) || !after[index].breakdowns.contains(aspect))
      lacking.insert(before[index].rank);
  }
  if (lacking.size() == before.size()) lacking.clear();
  return lacking;
}

std::vector<Change> changes_of(Breakdown before, Breakdown after) {
  for (const auto& entry : after) before.try_emplace(entry.first);
  std::vector<Change> changes;
  for (const auto& [key, tally] : before) changes.push_back({key.first, key.second, tally, after[key]});
  sort_by_change(changes);
  return changes;
}

void compare_breakdowns(const Run& before, const Run& after, Difference& difference) {
  std::set<Aspect> recorded;
  for (const Run* run : {&before, &after}) {
    for (const StepCosts& rank : *run) {
      for (const auto& entry : rank.breakdowns) recorded.insert(entry.first);
    }
  }
  for (const Aspect aspect : recorded) {
    const std::set<std::uint32_t> skipped = ranks_lacking(before, after, aspect);
    auto first = merged(before, aspect, skipped);
    auto second = merged(after, aspect, skipped);
    if (first && second) {
      difference.breakdowns[aspect] = changes_of(std::move(*first), std::move(*second));
    } else {
      difference.one_sided.push_back(aspect);
    }
  }
}

}  // namespace

std::optional<double> Change::percent() const {
  if (before.amount > 0) return 100 * amount() / before.amount;
  return after.amount == 0 ? std::optional(0.0) : std::nullopt;
}

Difference difference_of(const Run& before, const Run& after) {
  const bool with_pause = all_have_pause(before) && all_have_pause(after);
  const auto step_of = [&](const StepCosts& rank) {
    return rank.computing + rank.exposed_communication + rank.free + (with_pause ? *rank.pause : 0);
  };
  const auto longest = [&](const Run& run) {
    return Tally{0, step_of(*std::ranges::max_element(run, {}, step_of))};
  };
  Difference difference{.step = {"step", "", longest(before), longest(after)},
                        .leaves_out_pause = all_have_pause(before) != all_have_pause(after)};

  const auto add_overall = [&](const char* name, auto get) {
    difference.overall.push_back({name, "", mean_of(before, get), mean_of(after, get)});
  };
  add_overall("computing", &StepCosts::computing);
  add_overall("exposed_communication", &StepCosts::exposed_communication);
  add_overall("free", &StepCosts::free);
  if (with_pause) add_overall("between_steps", [](const StepCosts& rank) { return *rank.pause; });
  sort_by_change(difference.overall);
  add_overall("total", step_of);
  add_overall("hidden_communication", &StepCosts::hidden_communication);

  for (const StepCosts& rank : before) {
    const auto twin = std::ranges::lower_bound(after, rank.rank, {}, &StepCosts::rank);
    if (before.size() == 1 || twin == after.end() || twin->rank != rank.rank) continue;
    difference.ranks.push_back({std::to_string(rank.rank), "", {0, step_of(rank)}, {0, step_of(*twin)}});
  }
  sort_by_change(difference.ranks);
  compare_breakdowns(before, after, difference);
  return difference;
}

}  // namespace npuscope::profile
