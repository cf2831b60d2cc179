#pragma once

#include "profile/profile.h"
#include "profile/read/capture/counter_store.h"
#include "profile/read/capture/side.h"
#include "profile/read/capture/task_ids.h"

namespace npuscope::profile::capture {

// "0x8,0xa": the events in the order of their slots.
std::vector<std::uint16_t> parse_events(std::string_view list);
CounterPlan plan_of(const Side& device, CoreKind core);
// The counters were read at intervals, not for each task.
bool is_sample_based(const Side& device);

// Streams each device's counter records into the operators that they measured, and adds the columns.
void add_counters(const Sides& sides, IdPacking packing, Profile& profile);

}  // namespace npuscope::profile::capture
