#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <vector>

#include "dump/read/units.h"

namespace npuscope::api {

using Step = std::optional<std::uint32_t>;

// The dumped steps of one rank, read when they are asked for. For one thread at a time.
class RankSteps {
 public:
  // One for each rank, in order. Processes without a rank get one each.
  static std::vector<RankSteps> of(const std::vector<dump::Unit>& units);

  // Those that are `wanted`, or all, in ascending order.
  std::vector<Step> steps(const std::vector<std::int64_t>& wanted = {}) const;
  // Null if the step was not dumped, or cannot be read, which `losses` then says.
  const dump::Dump* read(Step step);
  // The step in which an entry last ran before: by its graph's run history, or else the dumped step before.
  Step step_before(const dump::Dump& dump, const dump::Entry& entry) const;
  // Frees the other steps.
  void keep_only(const dump::Dump* kept);

  const Losses& losses() const { return losses_; }

 private:
  std::optional<std::uint32_t> rank_;
  std::map<Step, dump::Unit> units_;
  std::map<Step, std::optional<dump::Dump>> dumps_;
  Losses losses_;
};

// " in step 2 on rank 0", less what is unknown.
std::string place_text(Step step, std::optional<std::uint32_t> rank);

// Throws a usage error if writing `output` would change or add to the input at `path`.
void require_outside(const std::filesystem::path& output, const std::filesystem::path& path);

}  // namespace npuscope::api
