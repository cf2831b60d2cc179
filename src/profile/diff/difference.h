#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/diff/step_costs.h"

namespace npuscope::profile {

struct Change {
  std::string name;
  std::string detail;
  Tally before;
  Tally after;

  double amount() const { return after.amount - before.amount; }
  // Absent for what is new.
  std::optional<double> percent() const;
};

// How the mean step of one run differs from that of another.
struct Difference {
  // A job goes at the pace of its slowest rank, so this is each run's longest.
  Change step;
  // The split of a step, as a mean over the ranks.
  std::vector<Change> overall;
  // The step of each rank that both runs have, if they have several. The rest are by falling change too.
  std::vector<Change> ranks;
  // Those that both runs record.
  std::map<Aspect, std::vector<Change>> breakdowns;
  // Those that only one of them records.
  std::vector<Aspect> one_sided;
  // One run shows the pause between steps and the other does not, so neither step includes it.
  bool leaves_out_pause = false;
};

// Neither may be empty.
Difference difference_of(const std::vector<StepCosts>& before, const std::vector<StepCosts>& after);

}  // namespace npuscope::profile
