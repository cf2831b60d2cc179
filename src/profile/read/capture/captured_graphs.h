#pragma once

#include <cstdint>

#include "profile/read/capture/host_records.h"

namespace npuscope::profile::capture {

// What the host knows of graphs that were captured from a stream to be replayed (aclgraph).
// Streams and task ids are used again once a graph is destroyed, so every answer goes by time.
class CapturedGraphs {
 public:
  // Reorders the records about them, and refers to those.
  explicit CapturedGraphs(HostRecords& records);

  // kNone if the task's stream belongs to no graph at that time.
  std::uint32_t model_of(const TaskTrack& track) const;
  const CapturedOp* op_of(const TaskTrack& track) const;

 private:
  const std::vector<CapturedStream>& streams_;
  const std::vector<CapturedOp>& ops_;
};

}  // namespace npuscope::profile::capture
