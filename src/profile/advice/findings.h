#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/advice/job_ledger.h"

namespace npuscope::profile::advice {

struct Finding {
  std::string_view kind;
  // Of a mean step.
  Nanos saving = 0;
  std::string evidence;
  std::string_view remedy;
  // Where it is worst, and whose evidence is given. Absent for a finding about the whole job.
  std::optional<std::uint32_t> rank;
};

struct Advice {
  // A mean over the ranks.
  TimeSplit step;
  // Both by falling saving. All the savings together are no more than the step.
  std::vector<Finding> findings;
  // Those that would save too little to be worth acting on.
  std::vector<Finding> minor_findings;
};

// `ranks` may not be empty.
Advice advise_job(const std::vector<RankAdvice>& ranks, const Stragglers& stragglers);

}  // namespace npuscope::profile::advice
