#pragma once

#include "profile/read/capture/matching.h"

// Says what a capture lacks. What a profiler that starts or stops in mid-run cannot have seen is a note;
// what it must have recorded is a loss.
namespace npuscope::profile::capture {

void report_missing_sides(const Sides& sides, const HostTasks& host, Profile& profile);
void report_unmatched(const Sides& sides, const DeviceLog& device, const MatchCounts& counts,
                      Profile& profile);
void explain_missing_ops(Profile& profile);
void list_unread_files(const Sides& sides, Profile& profile);

}  // namespace npuscope::profile::capture
