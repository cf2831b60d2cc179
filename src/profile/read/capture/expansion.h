#pragma once

#include <span>
#include <vector>

#include "profile/read/capture/device_log.h"
#include "profile/read/capture/host_records.h"

namespace npuscope::profile::capture {

inline constexpr std::string_view kAiCpuSeries = "aicpu.data";
inline constexpr std::string_view kAiCpuAffects = "the AI CPU's tables, and the collectives that it expands";

struct ExpandedTask {
  TransferInfo info;
  const DeviceTask* run = nullptr;
};

// The host may launch a collective as one AI CPU kernel, which expands it into tasks on the device.
// Only the AI CPU's records tell what those tasks move.
class Expansion {
 public:
  Expansion(const DeviceLog& device, IdPacking packing, Losses& losses);

  // The tasks of a group that ended during one of its collectives.
  std::span<const ExpandedTask> tasks_within(std::uint64_t group_hash, Interval span) const;
  // What the AI CPU recorded of that collective, or null.
  const CollectiveInfo* info_within(std::uint64_t group_hash, Interval span) const;

 private:
  const Clock& clock_;
  // Both by group, then by time.
  std::vector<ExpandedTask> tasks_;
  std::vector<CollectiveInfo> infos_;
};

}  // namespace npuscope::profile::capture
