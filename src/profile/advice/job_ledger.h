#pragma once

#include <vector>

#include "profile/advice/rank_advice.h"

namespace npuscope::profile::advice {

// A rank or a link that holds up the others.
struct Straggler {
  // "rank 5", "rank 3 to rank 4 (HCCS)".
  std::string name;
  std::string evidence;
  // What it costs a step.
  Nanos delay = 0;
  std::optional<std::uint32_t> rank;
};

// Exposed communication of one sort, as a mean over the ranks.
struct Pool {
  std::vector<NamedTime> operators;
  Nanos total = 0;
  Nanos unclaimed = 0;
};

// What the rules for single ranks left of a mean rank's mean step.
struct JobLedger {
  const std::vector<RankAdvice>& ranks;
  // By falling delay.
  std::vector<Straggler> slow_ranks;
  std::vector<Straggler> slow_links;
  Pool pipeline_waits;
  Pool collective_waits;
  Pool transfers;
  Nanos computing = 0;
  // Only if no rank has kernels; otherwise their rules have dealt with it.
  Nanos idle = 0;
};

}  // namespace npuscope::profile::advice
