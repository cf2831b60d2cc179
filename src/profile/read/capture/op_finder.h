#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/hash_map.h"
#include "profile/profile.h"
#include "profile/read/capture/task_ids.h"

namespace npuscope::profile::capture {

// Finds the operator that a device record is about. Going by time makes flips irrelevant.
class OpFinder {
 public:
  // Among the operators of one device. Results are indexes into `ops`, or kNone.
  OpFinder(std::span<const Op> ops, std::uint32_t device, const Chip& chip);

  // The run of that task which holds `time`.
  std::uint32_t running_at(TaskId id, std::uint32_t context, Nanos time);
  // The run of that task, with any context, that is nearest to `time` on its stream.
  std::uint32_t nearest(TaskId id, Nanos time);
  // For records without a time: the next run of that task which has not been handed out.
  std::uint32_t next_run(TaskId id);

 private:
  struct Stream {
    // By start.
    std::vector<std::uint32_t> ops;
    // Records come nearly in order, so the last answer is the place to start looking.
    std::size_t hint = 0;
  };

  // How many of the stream's operators have started by `time`.
  std::size_t started_by(Stream& stream, Nanos time) const;

  std::span<const Op> ops_;
  HashMap<std::uint32_t, Stream> streams_;
  // Each task's next run, and each run's successor. Built on first use.
  HashMap<std::uint64_t, std::uint32_t> next_runs_;
  std::vector<std::uint32_t> successors_;
};

}  // namespace npuscope::profile::capture
