#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profile/profile.h"
#include "profile/read/capture/host_records.h"
#include "profile/read/capture/names.h"

namespace npuscope::profile::capture {

// The ids of a task's sub-tasks: a range of ids, or a range of `HostRecords::context_ids`.
struct Contexts {
  std::uint32_t first = 0;
  std::uint16_t count = 0;
  bool is_listed = false;

  // Whether the work is done by that sub-task or, if there are none, by the task itself (kNone).
  bool covers(std::uint32_t context, std::span<const std::uint32_t> listed) const;
};

// A task as the host launched it, with all that its enclosing calls say.
struct HostTask {
  Nanos time = 0;
  StringId type{};
  StringId kernel_name{};
  // Describes its sub-tasks, or the task itself if it has none.
  std::uint32_t info = kNone;
  std::uint32_t model = kNone;
  // A captured graph's record of the operator may name a model that its stream's records do not.
  std::uint32_t op_model = kNone;
  std::uint32_t call = kNone;
  // In `HostTasks::transfer_calls`.
  std::uint32_t transfer_call = kNone;
  // In `Profile::copies`.
  std::uint32_t copy = kNone;
  std::uint32_t task_id = 0;
  Contexts contexts;
  std::uint16_t device = 0;
  std::uint16_t stream = 0;
  std::uint16_t flip_count = 0;
  bool is_kernel = false;
};

// A stream's task ids restart near this time.
struct Flip {
  Nanos time = 0;
  std::uint16_t device = 0;
  std::uint16_t stream = 0;
  std::uint16_t task_id = 0;
  bool is_destroy = false;
};

// The launch of a communication operator.
struct CollectiveCall {
  Nanos time = 0;
  StringId name{};
  StringId type{};
  std::uint32_t model = kNone;
  std::uint32_t call = kNone;
  const CollectiveInfo* info = nullptr;
};

// A call inside it that launches some of its tasks.
struct TransferCall {
  std::uint32_t collective = 0;
  StringId name{};
  bool is_main = false;
  // By context.
  std::span<const TransferInfo> infos;
};

struct HostTasks {
  std::vector<HostTask> tasks;
  std::vector<Flip> flips;
  std::vector<CollectiveCall> collective_calls;
  std::vector<TransferCall> transfer_calls;
};

// Ties each task to the calls around it and to the records inside those. Adds the profile's descriptions,
// models, copies and DPU tasks. Calls are numbered as in `records.calls`, and the result points into
// `records`.
HostTasks link_host_tasks(const Side& host, HostRecords& records, Names& names, Profile& profile);

}  // namespace npuscope::profile::capture
