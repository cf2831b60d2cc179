#pragma once

#include "profile/read/capture/device_log.h"
#include "profile/read/capture/host_tasks.h"
#include "profile/read/capture/names.h"

namespace npuscope::profile::capture {

// Gathers a device's communication tasks into collectives, and merges those into its operators, which are
// the profile's from `first_op` on.
void add_collectives(const DeviceLog& device, IdPacking packing, const HostTasks& host,
                     const HostRecords& records, Names& names, std::size_t first_op, Profile& profile);

}  // namespace npuscope::profile::capture
