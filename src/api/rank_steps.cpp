#include "api/rank_steps.h"

#include <fmt/core.h>

#include <algorithm>

namespace npuscope::api {

std::vector<RankSteps> RankSteps::of(const std::vector<dump::Unit>& units) {
  std::vector<RankSteps> ranks;
  for (const dump::Unit& unit : units) {
    auto found = std::ranges::find_if(ranks, [&](const RankSteps& rank) {
      return rank.rank_ == unit.rank && !rank.units_.contains(unit.step);
    });
    RankSteps& rank = found != ranks.end() ? *found : ranks.emplace_back();
    rank.rank_ = unit.rank;
    rank.units_.emplace(unit.step, unit);
  }
  std::ranges::stable_sort(ranks, {}, &RankSteps::rank_);
  return ranks;
}

std::vector<Step> RankSteps::steps(const std::vector<std::int64_t>& wanted) const {
  std::vector<Step> steps;
  for (const auto& [step, unit] : units_) {
    if (wanted.empty() || std::ranges::find(wanted, step.value_or(0)) != wanted.end()) steps.push_back(step);
  }
  return steps;
}

const dump::Dump* RankSteps::read(Step step) {
  const auto unit = units_.find(step);
  if (unit == units_.end()) return nullptr;
  const auto [place, is_new] = dumps_.try_emplace(step);
  try {
    if (is_new) place->second = unit->second.read();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    losses_.add({.kind = "unreadable_dump",
                 .unit = "dump",
                 .file = unit->second.path.string(),
                 .detail = error.what(),
                 .affects = "all tensors" + place_text(step, rank_)});
  }
  return place->second ? &*place->second : nullptr;
}

Step RankSteps::step_before(const dump::Dump& dump, const dump::Entry& entry) const {
  if (const auto run = dump.previous_steps.find(entry.graph); run != dump.previous_steps.end())
    return run->second;
  const auto current = units_.find(dump.step);
  return current == units_.begin() ? std::nullopt : std::prev(current)->first;
}

void RankSteps::keep_only(const dump::Dump* kept) {
  // A failure is remembered, so that it is listed once.
  std::erase_if(dumps_, [&](const auto& step) { return step.second && &*step.second != kept; });
}

std::string place_text(Step step, std::optional<std::uint32_t> rank) {
  return (step ? fmt::format(" in step {}", *step) : "") + (rank ? fmt::format(" on rank {}", *rank) : "");
}

void require_outside(const std::filesystem::path& output, const std::filesystem::path& path) {
  if (output.empty()) return;
  std::error_code unused;
  const auto inner = std::filesystem::weakly_canonical(std::filesystem::absolute(output), unused);
  const auto outer = std::filesystem::canonical(path, unused);
  if (!outer.empty() && std::ranges::mismatch(outer, inner).in1 == outer.end()) {
    throw usage_error(fmt::format("{} would be written into the input {}; choose a place outside it",
                                  output.string(), path.string()));
  }
}

}  // namespace npuscope::api
