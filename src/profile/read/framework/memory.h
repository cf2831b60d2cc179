#pragma once

#include "profile/read/framework/links.h"
#include "profile/read/framework/record_files.h"

namespace npuscope::profile::framework {

// Merges the allocator's records, if there are `files`, with what the capture says of memory, whose own
// tables then give way.
void read_memory(const std::optional<RecordFiles>& files, const TaskQueue& queue, Profile& profile,
                 Framework& framework);

}  // namespace npuscope::profile::framework
