#include "profile/read/capture/completeness.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "profile/read/capture/rows.h"

namespace npuscope::profile::capture {

namespace {

constexpr std::string_view kTaskTracks = "compact.task_track";

// Until 2023 the host's records had another form, and lay in the device's folder.
bool predates_host_folder(const Sides& sides) {
  return !sides.host && sides.any().bytes("runtime.task_track") > 0;
}

}  // namespace

void report_missing_sides(const Sides& sides, const HostTasks& host, Profile& profile) {
  const auto has_tasks = [](const Side& device) { return device.bytes(task_series(*device.chip)) > 0; };
  if (predates_host_folder(sides)) {
    profile.notes.emplace_back(
        "This capture is from a CANN release before 2023, whose host records cannot be read. "
        "Its tasks have times but no names, so there are no operators.");
  } else if (std::ranges::any_of(sides.devices, has_tasks) &&
             (!sides.host || sides.host->bytes(kTaskTracks) == 0)) {
    profile.losses.add({"missing_series",
                        1,
                        "file",
                        profile.path / "host/data/aging.compact.task_track.slice_0",
                        {},
                        "the host's records of its launches are missing",
                        "op_summary, and names in task_time"});
  }
  std::map<std::uint32_t, std::uint64_t> kernels;
  for (const HostTask& task : host.tasks) {
    if (task.is_kernel) ++kernels[task.device];
  }
  for (const auto& [id, count] : kernels) {
    const auto device = std::ranges::find(sides.devices, id, &Side::device);
    if (device != sides.devices.end() && has_tasks(*device)) continue;
    // A process may use more devices than it profiles.
    if (device == sides.devices.end() && !sides.devices.empty()) continue;
    profile.losses.add(
        {"missing_series",
         count,
         "kernel",
         profile.path / fmt::format("device_{0}/data/{1}.{0}.slice_0", id, task_series(*sides.any().chip)),
         {},
         "the host launched kernels on this device, but its task log is missing",
         "op_summary, op_statistic and task_time"});
  }
}

void report_unmatched(const Sides& sides, const DeviceLog& device, const MatchCounts& counts,
                      Profile& profile) {
  if (!sides.host) return;
  const std::uint32_t id = *device.side->device;
  const UnlaunchedKernels unlaunched = count_unlaunched_kernels(device);
  profile.losses.add({"lost_flip",
                      counts.lost_flips,
                      "flip",
                      device.side->file_of(kSchedulerSeries),
                      {},
                      "a stream's task ids restarted, and the host or the device has no record of it",
                      "nothing: tasks were matched to their launches by time instead"});
  profile.losses.add({"unmatched_task",
                      unlaunched.later,
                      "kernel",
                      sides.host->file_of(kTaskTracks),
                      {},
                      fmt::format("device {} ran kernels whose launch is not on record", id),
                      "op_summary, which lacks them; task_time has them without names"});
  if (unlaunched.early > 0) {
    profile.notes.push_back(
        fmt::format("Device {} ran {} from before the host's records begin. Without names, "
                    "they are only in task_time.",
                    id, counted(unlaunched.early, "kernel")));
  }
  if (counts.held_back > 0) {
    profile.notes.push_back(
        fmt::format("On device {}, {} ran just as a stream's task ids wrapped. As in the vendor's tables, it "
                    "is in task_time but not in op_summary.",
                    id, counted(counts.held_back, "sub-task")));
  }
  if (counts.kernels_not_run > 0) {
    profile.notes.push_back(
        fmt::format("The host launched {} on device {} that the device's log does not show {}.",
                    counted(counts.kernels_not_run, "kernel"), id,
                    device.unfinished_tasks > 0
                        ? "ending: a task was still running, or had failed, when the capture stopped"
                        : "running"));
  }
}

void list_unread_files(const Sides& sides, Profile& profile) {
  const auto list = [&](const Side& side) {
    for (const Series& series : side.series) {
      if (!series.was_read && series.size() > 0) profile.unread_files.push_back(series.slices.front().path);
    }
  };
  if (sides.host) list(*sides.host);
  for (const Side& device : sides.devices) list(device);
}

void explain_missing_ops(Profile& profile) {
  if (profile.ops.empty() && profile.notes.empty()) {
    profile.notes.push_back(
        profile.tasks.empty()
            ? "No device ran any task during the capture, so there are no operators."
            : fmt::format("The device ran {}, but no kernel with a name, so there are no operators.",
                          counted(profile.tasks.size(), "task")));
  }
}

}  // namespace npuscope::profile::capture
