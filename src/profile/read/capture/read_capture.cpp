#include "profile/read/capture/read_capture.h"

#include <fmt/core.h>

#include "base/large_vector.h"
#include "base/parallel.h"
#include "profile/read/capture/calls.h"
#include "profile/read/capture/collectives.h"
#include "profile/read/capture/completeness.h"
#include "profile/read/capture/counter_records.h"
#include "profile/read/capture/counters.h"
#include "profile/read/capture/descriptions.h"
#include "profile/read/capture/matching.h"
#include "profile/read/capture/op_finder.h"
#include "profile/read/capture/rows.h"
#include "profile/read/capture/sampling/sampling.h"
#include "profile/read/capture/steps.h"
#include "profile/read/capture/task_queue_table.h"

namespace npuscope::profile::capture {

namespace {

Device describe(const Side& side) {
  const Value& info = side.info["DeviceInfo"].at(0);
  const double mhz = info["aic_frequency"].real().value_or(0);
  return {*side.device,
          std::string(side.chip->name),
          static_cast<std::uint16_t>(info["ai_core_num"].integer().value_or(0)),
          static_cast<std::uint16_t>(info["aiv_num"].integer().value_or(0)),
          mhz >= 1 && mhz < 1e6 ? mhz : 0,
          Recording{side.collection_begin, side.collection_end}};
}

Session session_of(const Side& side) {
  const Value& uid = side.info["hostUid"];
  return {
      .process_id = static_cast<std::uint32_t>(side.info["pid"].integer().value_or(0)),
      .process_name = std::string(side.info["pid_name"].text()),
      .host_name = std::string(side.info["hostname"].text()),
      .host_uid = uid.text().empty() ? std::to_string(uid.integer().value_or(0)) : std::string(uid.text()),
      .recording = Recording{side.collection_begin, side.collection_end}};
}

void describe_capture(const Sides& sides, Profile& profile) {
  const Side& any = sides.any();
  profile.session = session_of(sides.host ? *sides.host : any);
  profile.level = any.level();
  if (!profile.level && sides.host) profile.level = sides.host->bytes("compact.node_basic_info") > 0 ? 1 : 0;
  profile.has_contexts = any.chip->has_contexts();
  if (any.chip->has_python_tables) profile.call_device = any.device;
  for (const Side& device : sides.devices) profile.devices.push_back(describe(device));
}

// The host's part, which is needed only until the devices' tasks have their names.
struct Host {
  std::optional<Names>& names;
  HostRecords records;
  HostTasks tasks;
};

void read_host(const Side& side, Host& host, Profile& profile) {
  Losses record_losses;
  parallel_invoke({[&] { host.records = read_host_records(side, record_losses); },
                   [&] { host.names.emplace(side, profile.strings, profile.losses); }});
  profile.losses.append(record_losses);
  host.tasks = link_host_tasks(side, host.records, *host.names, profile);
  host.records.tracks = std::vector<TaskTrack>();
  host.records.nodes = std::vector<NodeInfo>();
  host.records.tensors = std::vector<TensorInfo>();
  add_calls(side, std::exchange(host.records.calls, {}), *host.names, profile);
}

void join_devices(const Sides& sides, IdPacking packing, std::vector<DeviceLog>& devices, Host& host,
                  Profile& profile) {
  std::size_t task_count = 0;
  for (const DeviceLog& device : devices) task_count += device.tasks.size() + device.copies.size();
  reserve_large(profile.tasks, task_count);
  reserve_large(profile.ops, task_count);
  for (DeviceLog& device : devices) {
    const MatchCounts counts = match_tasks(host.tasks, host.records.has_lost_tracks, device);
    profile.losses.append(device.losses);
    report_unmatched(sides, device, counts, profile);
    const std::size_t first_op = profile.ops.size();
    add_tasks_and_ops(device, host.tasks, host.records, profile);
    if (host.names)
      add_collectives(device, packing, host.tasks, host.records, *host.names, first_op, profile);
    device.tasks = std::vector<DeviceTask>();

    for (Step& step : cut_steps(device.scheduler.step_points, *device.side->device)) {
      profile.steps.push_back(std::move(step));
    }
    const auto frequencies = read_frequencies(*device.side, describe(*device.side).core_mhz, profile.losses);
    profile.frequencies.insert(profile.frequencies.end(), frequencies.begin(), frequencies.end());
  }
}

void apply_block_choices(const DeviceLog& device, Profile& profile) {
  if (device.scheduler.block_choices.empty()) return;
  OpFinder finder(profile.ops, *device.side->device, *device.side->chip);
  HashMap<std::uint64_t, std::uint32_t> variants;
  for (const BlockChoice& choice : device.scheduler.block_choices) {
    const std::uint32_t row = finder.nearest(choice.id, choice.time);
    if (row == kNone) continue;
    Op& op = profile.ops[row];
    const auto [variant, is_new] =
        variants.try_emplace(std::uint64_t{op.info} << 32 | choice.block_word, profile.op_infos.size());
    if (is_new) set_blocks(profile.op_infos.emplace_back(profile.info(op)), choice.block_word);
    op.info = variant->second;
  }
}

}  // namespace

Profile read_capture(const std::filesystem::path& folder, const ReadOptions& options) {
  Profile profile{folder};
  const Sides sides = open_sides(folder, profile.losses);
  describe_capture(sides, profile);
  const IdPacking packing(*sides.any().chip, sides.host && has_wide_stream_ids(*sides.host, profile.losses));

  std::vector<DeviceLog> devices(sides.devices.size());
  std::optional<Names> names;
  {
    Host host{names};
    parallel_for(devices.size() + 1, [&](std::size_t job) {
      if (job > 0) devices[job - 1] = read_device_log(sides.devices[job - 1], packing);
      if (job == 0 && sides.host) read_host(*sides.host, host, profile);
    });
    report_missing_sides(sides, host.tasks, profile);
    join_devices(sides, packing, devices, host, profile);
  }
  // Before the counters, whose times depend on the number of blocks that really ran.
  for (const DeviceLog& device : devices) apply_block_choices(device, profile);
  if (options.counters) add_counters(sides, packing, profile);
  add_side_tables({sides, devices, packing, names ? &*names : nullptr, profile});
  if (names) names->report_unresolved(profile.losses);
  assign_steps(profile);
  keep_iteration(options, profile);
  if (sides.any().chip->log == TaskLog::task_states)
    profile.side_tables.push_back(task_queue_table(devices, profile));
  explain_missing_ops(profile);
  list_unread_files(sides, profile);
  return profile;
}

}  // namespace npuscope::profile::capture
