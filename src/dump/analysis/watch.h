#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "dump/analysis/watch_verdict.h"
#include "dump/dump.h"

namespace npuscope::dump {

// Which tensors to watch. An empty list restricts nothing.
struct WatchSelection {
  // See `find_entries` and `is_called_from`.
  std::vector<std::string> nodes;
  std::vector<std::string> sources;
  std::optional<Category> category;
  bool inputs = true;
  bool outputs = true;
};

struct WatchedStep {
  const Dump& dump;
  // Rules about initial values look only at the first step.
  bool is_first = false;
  // The dump of the step in which an entry last ran before, or null. It is called from one thread.
  std::function<const Dump*(const Entry&)> previous;
};

// A hit, or a check that could not be made.
struct WatchEvent {
  std::uint32_t entry = 0;
  // `kNone` for an overflow of an entry without tensors.
  std::uint32_t item = kNone;
  std::uint32_t rule = 0;
  Verdict verdict;
};

// How the checks of one rule ended.
struct RuleTally {
  std::uint64_t hits = 0;
  // Under `Obstacle::none`, those that were made.
  std::array<std::uint64_t, kObstacleCount> by_obstacle{};

  std::uint64_t checked() const { return by_obstacle.front(); }
  void merge(const RuleTally& other);
};

struct WatchResult {
  // In execution order. Checks that the kind of dump rules out are only counted.
  std::vector<WatchEvent> events;
  std::vector<RuleTally> tallies;
  // For each of the selection's nodes, whether it named an entry.
  std::vector<bool> is_node_found;
  std::uint64_t tensors = 0;
  Losses losses;
};

// Tensors are read in parallel, each once for all rules.
WatchResult watch(const WatchedStep& step, const std::vector<WatchRule>& rules,
                  const WatchSelection& selection);

}  // namespace npuscope::dump
