#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "profile/profile.h"

// What timelines and databases say of a device's work beyond the profile's own rows.
namespace npuscope::profile {

// By `Copy::direction`.
inline constexpr std::array<std::string_view, 8> kCopyDirections{
    "host to host",   "host to device",        "device to host",    "device to device",
    "managed memory", "addr device to device", "host to device ex", "device to host ex"};

inline constexpr std::uint16_t kOtherDirection = 65535;

// Gives a profile that has only operators, as an exported one does, a task or a collective for each.
void derive_tasks(Profile& profile);

// A copy that only the task scheduler logged.
inline bool is_scheduler_copy(const Profile& profile, const Task& task) {
  return task.info == kNone && task.call == kNone && profile.strings[task.type] == "other";
}

inline std::span<const CollectiveTask> tasks_of(const Profile& profile, const Collective& collective) {
  return std::span(profile.collective_tasks).subspan(collective.first_task, collective.task_count);
}

// What ties a task to its call in the vendor's files.
inline std::int64_t connection_id(std::uint32_t call) { return call == kNone ? -1 : std::int64_t{call}; }

// In GB/s, for each of `collective_tasks`.
std::vector<double> transfer_bandwidths(const Profile& profile);

// The recorded changes, with each device's frequency at the start and at the end of its recording.
std::vector<FrequencySample> frequency_curve(const Profile& profile);

}  // namespace npuscope::profile
