#include "api/unit_pairs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/error.h"

namespace npuscope::api {

namespace {

using dump::Unit;

struct Run {
  Run(const std::filesystem::path& path, const RunPair& runs)
      : path(path), units(dump::choose_units(path, runs.steps, runs.ranks)) {
    for (const Unit& unit : units) {
      steps.insert(unit.step.value_or(0));
      ranks.insert(unit.rank.value_or(0));
    }
  }

  // Whether the user left a step or a rank out, by giving the folder of another.
  bool excludes(const std::set<std::uint32_t>& numbers, std::uint32_t number) const {
    if (numbers.size() != 1 || numbers.contains(number)) return false;
    return std::ranges::any_of(std::filesystem::absolute(path), [&](const std::filesystem::path& part) {
      const std::string name = part.string();
      const std::string digits = std::to_string(*numbers.begin());
      return name == digits || name == "step" + digits || name == "rank" + digits || name == "rank_" + digits;
    });
  }

  void note_lack_of(const Unit& unit, Losses& losses) const {
    const std::uint32_t step = unit.step.value_or(0);
    const std::uint32_t rank = unit.rank.value_or(0);
    if (excludes(steps, step) || excludes(ranks, rank)) return;
    losses.add({"unpaired_dump", 1, "dump", unit.path.string(), std::nullopt,
                fmt::format("{} has no dump of step {}, rank {}", path.string(), step, rank),
                "that step and rank, which were not compared"});
  }

  std::string contents() const {
    return fmt::format("steps {} of ranks {}", fmt::join(steps, ","), fmt::join(ranks, ","));
  }

  std::filesystem::path path;
  std::vector<Unit> units;
  std::set<std::uint32_t> steps;
  std::set<std::uint32_t> ranks;
};

}  // namespace

std::vector<UnitPair> pair_units(const RunPair& runs, Losses& losses) {
  const Run target(runs.target, runs);
  const Run golden(runs.golden, runs);
  const bool by_step = target.steps.size() > 1 || golden.steps.size() > 1;
  const bool by_rank = target.ranks.size() > 1 || golden.ranks.size() > 1;
  const auto key_of = [&](const Unit& unit) {
    return std::pair(by_step ? unit.step.value_or(0) : 0, by_rank ? unit.rank.value_or(0) : 0);
  };
  // Processes without a rank share a key, and pair in order.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::deque<const Unit*>> waiting;
  for (const Unit& unit : golden.units) waiting[key_of(unit)].push_back(&unit);

  std::vector<UnitPair> pairs;
  for (const Unit& unit : target.units) {
    std::deque<const Unit*>& partners = waiting[key_of(unit)];
    if (partners.empty()) {
      golden.note_lack_of(unit, losses);
    } else {
      pairs.push_back({unit, *partners.front()});
      partners.pop_front();
    }
  }
  for (const auto& [key, partners] : waiting) {
    for (const Unit* const unit : partners) target.note_lack_of(*unit, losses);
  }
  if (pairs.empty()) {
    throw input_error(runs.target,
                      fmt::format("has {}, but {} has {}; to compare unlike ones, give their folders",
                                  target.contents(), runs.golden.string(), golden.contents()));
  }
  return pairs;
}

}  // namespace npuscope::api
