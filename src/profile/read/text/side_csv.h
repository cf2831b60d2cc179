#pragma once

#include <filesystem>

#include "profile/profile.h"

// The tables that lie beside kernel_details.csv. Each function appends to the profile.
namespace npuscope::profile::text {

// step_trace_time.csv
void read_step_times(const std::filesystem::path& path, Profile& profile);
// operator_memory.csv
void read_allocations(const std::filesystem::path& path, Profile& profile);
// memory_record.csv
void read_memory_samples(const std::filesystem::path& path, Profile& profile);
// api_statistic.csv
void read_call_totals(const std::filesystem::path& path, Profile& profile);

}  // namespace npuscope::profile::text
