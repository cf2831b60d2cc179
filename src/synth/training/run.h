#pragma once

#include <vector>

#include "synth/training/program.h"

namespace npuscope::synth {

struct KernelRun {
  Nanos start = 0;
  Nanos duration = 0;
  // The part of a communication operator's duration that it waits for other ranks.
  Nanos wait = 0;
};

// The ranks, ascending, with which `rank` shares a group.
std::vector<std::int64_t> group_of(const TrainingJob& job, std::int64_t rank, GroupRole role);
// The rank that `rank` sends this operator's data to, or receives it from.
std::int64_t peer_of(const TrainingJob& job, std::int64_t rank, const Kernel& kernel);

// For each rank, when each kernel of each step runs. Ranks wait for each other as they would on a cluster.
std::vector<std::vector<KernelRun>> run_job(const TrainingJob& job, const std::vector<StageProgram>& stages);

}  // namespace npuscope::synth
