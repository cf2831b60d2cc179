#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/table.h"
#include "dump/analysis/watch.h"

namespace npuscope::api {

// An event with all that is shown of it, so that its dump can be freed.
struct WatchRow {
  std::optional<std::uint32_t> step;
  std::optional<std::uint32_t> rank;
  std::optional<std::uint32_t> graph;
  std::string name;
  // "output.0".
  std::string slot;
  std::string source;
  const dump::WatchRule* rule = nullptr;
  dump::Verdict verdict;

  std::string tensor() const { return slot.empty() ? name : name + '.' + slot; }
};

using WatchRules = std::shared_ptr<const std::vector<dump::WatchRule>>;

Table hits_table(std::vector<WatchRow> hits, const WatchRules& rules);
Table unchecked_table(std::vector<WatchRow> unchecked, const WatchRules& rules);
Table rules_table(const WatchRules& rules, const std::vector<dump::RuleTally>& tallies);

// "3 as it holds NaN; 2 as ...", or empty.
std::string obstacles_text(const dump::RuleTally& tally);

}  // namespace npuscope::api
