#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/advice/culprits.h"
#include "profile/advice/rule.h"
#include "profile/analysis/chosen_steps.h"

namespace npuscope::profile::advice {

struct RankClaim : Claim {
  const RankRule* rule = nullptr;
};

// A rank's place in the pipeline, and what it computes there.
struct StageWork {
  // "stage 1", or without metadata "the last stage". Empty if there is no pipeline.
  std::string name;
  // 0 when unknown, as are the rest without kernels.
  std::uint32_t stage_count = 0;
  std::uint32_t layers = 0;
  std::uint32_t micro_batches = 0;
  Nanos in_layers = 0;
  // The output layer and the loss, forward and backward.
  Nanos in_loss = 0;
};

// What the rules found on one rank, and what they left to those that look at the whole job. Times are
// those of a mean step. It is small, and independent of its profile.
struct RankAdvice {
  std::uint32_t rank = 0;
  std::size_t steps = 0;
  bool has_kernels = false;
  bool is_gpu = false;
  // With the pauses between steps, as free time.
  TimeSplit split;
  // One for each rule that the rank's records allow, in the rules' order.
  std::vector<RankClaim> claims;
  StageWork stage;
  // What no rule claimed. Exposed communication is by kind and group.
  Nanos computing = 0;
  std::vector<NamedTime> pipeline_waits;
  std::vector<NamedTime> collective_waits;
  std::vector<NamedTime> transfers;
  // What could not be checked, and what to record so that it can.
  std::vector<std::string_view> blind_spots;
};

RankAdvice advise_rank(const ChosenSteps& steps);

}  // namespace npuscope::profile::advice
