#pragma once

#include <cstdint>

#include "base/string_pool.h"
#include "base/time.h"

namespace npuscope::profile {

// One run of a communication operator, point-to-point ones included, as a raw capture records it.
struct Collective {
  // Its row in `Profile::ops`, which has the name and the times.
  std::uint32_t op = 0;
  // Its tasks, by start, in `Profile::collective_tasks`.
  std::uint32_t first_task = 0;
  std::uint32_t task_count = 0;
  std::uint32_t group_size = 0;
  std::uint64_t group_hash = 0;
  std::uint64_t element_count = 0;
  // The group's id, such as "group_name_19".
  StringId group{};
  StringId data_type{};
  StringId algorithm{};
  bool is_relayed = false;
  bool is_retried = false;
};

// One copy, reduction, send or wait inside a collective. Enumerations have the vendor's names.
struct CollectiveTask {
  Nanos start = 0;
  Nanos duration = 0;
  std::uint64_t bytes = 0;
  std::uint64_t notify_id = 0;
  double estimated_us = 0;
  // "Memcpy", "Reduce_Inline", "Notify_Wait", "RDMASend" and so on.
  StringId name{};
  StringId link{};
  StringId transport{};
  StringId rdma_kind{};
  StringId data_type{};
  // Ranks within the group.
  std::uint32_t local_rank = 0;
  std::uint32_t remote_rank = 0;
  std::uint32_t plane = 0;
  std::uint32_t stream = 0;
  std::uint32_t task_id = 0;
  std::uint32_t batch = 0;
  std::uint32_t context = 0;
  // On the main stream. These tasks give the collective its start and end.
  bool is_main = false;
};

}  // namespace npuscope::profile
