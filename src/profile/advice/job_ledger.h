#pragma once

#include <vector>

#include "profile/advice/rank_advice.h"
#include "profile/advice/stragglers.h"

namespace npuscope::profile::advice {

// Exposed communication of one sort, as a mean over the ranks.
struct Pool {
  std::vector<NamedTime> operators;
  Nanos total = 0;
  Nanos unclaimed = 0;
};

// What the rules for single ranks left of a mean rank's mean step.
struct JobLedger {
  const std::vector<RankAdvice>& ranks;
  const Stragglers& stragglers;
  Pool pipeline_waits;
  Pool collective_waits;
  Pool transfers;
  Nanos computing = 0;
  // Only if no rank has kernels; otherwise their rules have dealt with it.
  Nanos idle = 0;
};

}  // namespace npuscope::profile::advice
