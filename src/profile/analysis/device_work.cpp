#include "profile/analysis/device_work.h"

#include <algorithm>
#include <map>
#include <span>

namespace npuscope::profile {

namespace {

double bandwidth_of(double bytes, Nanos duration) {
  return duration > 0 ? bytes / static_cast<double>(duration) : 0;
}

// A run of RDMA payloads is only queued by its tasks, and has arrived when a few more of its plane have
// ended.
void share_among_payloads(const Profile& profile, std::span<const std::uint32_t> plane,
                          std::size_t closing_tasks, std::vector<double>& bandwidths) {
  const StringId payload = profile.strings.find("RDMA_SEND_PAYLOAD");
  const auto task = [&](std::size_t place) -> auto& { return profile.collective_tasks[plane[place]]; };
  for (std::size_t begin = 0, end = 0; begin < plane.size(); begin = std::max(end, begin + 1)) {
    double bytes = 0;
    for (end = begin; end < plane.size() && task(end).rdma_kind == payload; ++end)
      bytes += static_cast<double>(task(end).bytes);
    if (end == begin || end - 1 + closing_tasks >= plane.size()) continue;
    const CollectiveTask& last = task(end - 1 + closing_tasks);
    for (std::size_t place = begin; place < end; ++place)
      bandwidths[plane[place]] = bandwidth_of(bytes, last.start + last.duration - task(begin).start);
  }
}

}  // namespace

void derive_tasks(Profile& profile) {
  const bool needs_tasks = profile.tasks.empty();
  const bool needs_collectives = needs_tasks && profile.collectives.empty();
  for (std::uint32_t row = 0; needs_tasks && row < profile.ops.size(); ++row) {
    const Op& op = profile.ops[row];
    const OpInfo& info = profile.info(op);
    if (profile.strings[info.core] == kCommunicationCore && op.stream == kNone) {
      if (needs_collectives) profile.collectives.push_back({.op = row});
      continue;
    }
    profile.tasks.push_back({.start = op.start,
                             .duration = op.duration,
                             .type = info.core,
                             .info = op.info,
                             .model = op.model,
                             .stream = op.stream,
                             .task_id = op.task_id,
                             // Nothing else tells apart the runs of one id.
                             .batch = row,
                             .context = op.context,
                             .call = op.call,
                             .device = static_cast<std::uint16_t>(op.device)});
  }
}

std::vector<double> transfer_bandwidths(const Profile& profile) {
  constexpr std::size_t kTasksAfterSend = 2;
  constexpr std::size_t kTasksAfterCollective = 4;
  std::vector<double> bandwidths;
  bandwidths.reserve(profile.collective_tasks.size());
  for (const CollectiveTask& task : profile.collective_tasks)
    bandwidths.push_back(bandwidth_of(static_cast<double>(task.bytes), task.duration));
  if (profile.strings.find("RDMA_SEND_PAYLOAD") == StringId::none) return bandwidths;

  for (const Collective& collective : profile.collectives) {
    std::map<std::uint32_t, std::vector<std::uint32_t>> planes;
    for (std::uint32_t row = collective.first_task; row < collective.first_task + collective.task_count;
         ++row)
      planes[profile.collective_tasks[row].plane].push_back(row);
    const bool is_send = is_point_to_point(profile.strings[profile.info(profile.ops[collective.op]).name]);
    for (const auto& [plane, rows] : planes)
      share_among_payloads(profile, rows, is_send ? kTasksAfterSend : kTasksAfterCollective, bandwidths);
  }
  return bandwidths;
}

std::vector<FrequencySample> frequency_curve(const Profile& profile) {
  if (profile.devices.empty() || !profile.devices.front().recording) return profile.frequencies;
  std::vector<FrequencySample> curve;
  for (const Device& device : profile.devices) {
    const auto samples =
        std::ranges::equal_range(profile.frequencies, device.id, {}, &FrequencySample::device);
    // These chips log every change, so for them an empty log means the nominal frequency.
    const bool logs_changes = device.chip.starts_with("Ascend 910B") || device.chip == "Ascend 310B";
    if (!device.recording || (samples.empty() && !logs_changes)) continue;
    curve.push_back({device.recording->begin, device.id, static_cast<std::uint32_t>(device.core_mhz)});
    for (const FrequencySample& sample : samples) {
      if (sample.time >= device.recording->begin) {
        curve.push_back(sample);
      } else {
        curve.back().mhz = sample.mhz;
      }
    }
    if (device.recording->end > curve.back().time)
      curve.push_back({*device.recording->end, device.id, curve.back().mhz});
  }
  return curve;
}

}  // namespace npuscope::profile
