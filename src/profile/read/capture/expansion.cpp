#include "profile/read/capture/expansion.h"

#include <algorithm>

namespace npuscope::profile::capture {

namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

constexpr uint32_t kCollectiveRecord = 10;
constexpr uint32_t kTwoTasksRecord = 13;
constexpr std::size_t kTaskBytes = 116;

TransferInfo decode_task(Record<kTaskBytes> bytes) {
  return {.time = bytes.get<uint64_t, 48>(),
          .name_hash = bytes.get<uint64_t, 0>(),
          .group_hash = bytes.get<uint64_t, 16>(),
          .notify_id = bytes.get<uint64_t, 40>(),
          .bytes = bytes.get<uint64_t, 80>(),
          .estimated_us = bytes.get<double, 56>(),
          .local_rank = bytes.get<uint32_t, 24>(),
          .remote_rank = bytes.get<uint32_t, 28>(),
          .group_size = bytes.get<uint32_t, 32>(),
          // Plane 0 is the host's stream.
          .plane = bytes.get<uint16_t, 98>() + 1U,
          .context = kNone,
          .data_type = bytes.get<uint8_t, 101>(),
          .link = bytes.get<uint8_t, 102>(),
          .transport = bytes.get<uint8_t, 103>(),
          .rdma_kind = bytes.get<uint8_t, 104>()};
}

// The tasks that no host launched, by their ids and then by time.
class UnlaunchedTasks {
 public:
  explicit UnlaunchedTasks(const DeviceLog& device) {
    for (const DeviceTask& task : device.tasks) {
      if (task.host == kNone && task.context == kNone) tasks_.push_back(&task);
    }
    std::ranges::sort(tasks_, {}, order_of);
  }

  // Ids restart, so take the run of that id which is nearest to the record's time.
  const DeviceTask* nearest(TaskId id, Nanos time) const {
    const auto later = std::ranges::lower_bound(tasks_, std::tuple(id.stream, id.task, time), {}, order_of);
    const DeviceTask* best = nullptr;
    for (const DeviceTask* task :
         std::span(later - (later != tasks_.begin() ? 1 : 0), later + (later != tasks_.end() ? 1 : 0))) {
      if (task->stream != id.stream || task->task_id != id.task) continue;
      if (best == nullptr || task->start - time < time - best->start) best = task;
    }
    return best;
  }

 private:
  static std::tuple<uint32_t, uint32_t, Nanos> order_of(const DeviceTask* task) {
    return {task->stream, task->task_id, task->start};
  }

  std::vector<const DeviceTask*> tasks_;
};

auto order_of(const ExpandedTask& task) { return std::pair(task.info.group_hash, task.run->end); }

}  // namespace

Expansion::Expansion(const DeviceLog& device, IdPacking packing, Losses& losses)
    : clock_(device.side->clock) {
  const Side& side = *device.side;
  if (side.bytes(kAiCpuSeries) == 0) return;
  const UnlaunchedTasks unlaunched(device);
  const auto add_task = [&](Record<kTaskBytes> bytes) {
    const TransferInfo info = decode_task(bytes);
    const auto task = bytes.get<uint32_t, 88>();
    const TaskId id =
        packing.unpack(side.chip->has_unique_task_ids() ? task : bytes.get<uint16_t, 96>() | task << 16);
    // A record's second half is blank when there was no second task.
    if (info.group_hash == 0 || !clock_.is_possible(info.time)) return;
    if (const DeviceTask* run = unlaunched.nearest(id, clock_.time(info.time))) tasks_.push_back({info, run});
  };
  side.for_each_record(
      kAiCpuSeries, kHostFraming<256>, kAiCpuAffects, losses, [&](std::string_view bytes, const Series&) {
        const Record<256> record(bytes.data());
        if (record.get<uint32_t, 4>() == kTwoTasksRecord) {
          add_task(Record<kTaskBytes>(record.bytes<kHostHeaderBytes, kTaskBytes>().data()));
          add_task(Record<kTaskBytes>(record.bytes<kHostHeaderBytes + kTaskBytes, kTaskBytes>().data()));
        } else if (record.get<uint32_t, 4>() == kCollectiveRecord &&
                   clock_.is_possible(record.get<uint64_t, 16>())) {
          infos_.push_back(decode_collective(Record<64>(bytes.data())));
        }
      });
  std::ranges::stable_sort(tasks_, {}, order_of);
  std::ranges::stable_sort(infos_, {},
                           [](const CollectiveInfo& info) { return std::pair(info.group_hash, info.time); });
}

std::span<const ExpandedTask> Expansion::tasks_within(uint64_t group_hash, Interval span) const {
  return {std::ranges::upper_bound(tasks_, std::pair(group_hash, span.start), {}, order_of),
          std::ranges::upper_bound(tasks_, std::pair(group_hash, span.end), {}, order_of)};
}

const CollectiveInfo* Expansion::info_within(uint64_t group_hash, Interval span) const {
  const auto place_of = [&](const CollectiveInfo& info) {
    return std::pair(info.group_hash, clock_.time(info.time));
  };
  const auto found = std::ranges::lower_bound(infos_, std::pair(group_hash, span.start), {}, place_of);
  return found != infos_.end() && place_of(*found) <= std::pair(group_hash, span.end) ? &*found : nullptr;
}

}  // namespace npuscope::profile::capture
