#include "profile/read/capture/device_log.h"

#include "base/large_vector.h"

namespace npuscope::profile::capture {

namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

constexpr std::string_view kAffects = "op_summary, op_statistic and task_time";

// Follows the four-bit number that a device gives its records, which reveals whole ones gone missing.
class Numbering {
 public:
  void note(unsigned number) {
    if (seen_++ > 0 && number != ((last_ + 1) & 0xF)) ++breaks_;
    last_ = number;
  }
  // A log that is not numbered at all, or that interleaves two counts, breaks all the time.
  uint64_t gaps() const { return breaks_ * 8 < seen_ ? breaks_ : 0; }

 private:
  uint64_t seen_ = 0;
  uint64_t breaks_ = 0;
  unsigned last_ = 0;
};

struct EdgeLog {
  std::vector<TaskEdge> edges;
  Numbering numbering;
  uint64_t impossible = 0;

  void add(TaskEdge edge, TaskId id, std::optional<Nanos> time) {
    if (!time) return void(++impossible);
    edge.time = *time;
    edge.stream = id.stream;
    edge.task_id = id.task;
    edges.push_back(edge);
  }
};

void decode_stars(Record<32> record, const Side& device, IdPacking packing, EdgeLog& log) {
  constexpr unsigned kTaskStart = 0;
  constexpr unsigned kSubtaskStart = 34;
  constexpr unsigned kPlaceHolder = 3;
  constexpr unsigned kEventRecord = 4;
  const auto head = record.get<uint16_t, 0>();
  log.numbering.note(head >> 6 & 0xF);
  // An end's function is its start's plus one.
  const unsigned function = head & 0x3E;
  if (function != kTaskStart && function != kSubtaskStart) return;
  TaskEdge edge{.type = static_cast<uint16_t>(head >> 10), .is_end = (head & 1) != 0};
  const TaskId id =
      packing.unpack(record.get<uint32_t, 4>(), edge.type != kPlaceHolder && edge.type != kEventRecord);
  if (function == kSubtaskStart) {
    edge.type = record.get<uint8_t, 16>();
    edge.context = record.get<uint16_t, 18>();
    edge.thread = record.get<uint16_t, 22>();
  }
  log.add(edge, id, device.clock.checked_time(record.get<uint64_t, 8>()));
}

void decode_hwts(Record<32> record, const Side& device, IdPacking, EdgeLog& log) {
  const auto head = record.get<uint8_t, 0>();
  log.numbering.note(head >> 4);
  if ((head & 7) > 1) return;
  log.add({.type = record.get<uint8_t, 1>(), .is_end = (head & 1) != 0},
          {record.get<uint32_t, 16>() & kNarrowStreamMask, record.get<uint16_t, 6>()},
          device.clock.checked_time(record.get<uint64_t, 8>()));
}

template <auto Decode>
void read_edges(std::string_view name, IdPacking packing, DeviceLog& result, std::vector<TaskEdge>& edges) {
  const Side& device = *result.side;
  const bool is_short = device.chip->log == TaskLog::stars_v6;
  EdgeLog log{std::move(edges)};
  reserve_large(log.edges, log.edges.size() + device.bytes(name) / (is_short ? 32 : 64));
  Losses losses;
  device.for_each_record(
      name, is_short ? kDeviceFraming<32> : kDeviceFraming<64>, kAffects, losses,
      [&](std::string_view bytes, const Series&) { Decode(Record<32>(bytes.data()), device, packing, log); });
  if (losses.empty()) {
    losses.add({"dropped_records",
                log.numbering.gaps(),
                "gap",
                device.file_of(name),
                {},
                "the device's numbering of its records skips",
                std::string(kAffects)});
  }
  device.report_impossible(name, log.impossible, kAffects, losses);
  result.losses.append(losses);
  edges = std::move(log.edges);
}

void add_state_edges(const std::vector<TaskState>& states, std::vector<TaskEdge>& edges) {
  for (const TaskState& entry : states) {
    if (entry.state != TaskState::kRunning && entry.state != TaskState::kComplete) continue;
    edges.push_back({.time = entry.time,
                     .task_id = entry.task_id,
                     .stream = entry.stream,
                     .type = entry.type,
                     .is_end = entry.state == TaskState::kComplete});
  }
}

}  // namespace

std::string_view task_series(const Chip& chip) {
  if (chip.log == TaskLog::task_states) return kSchedulerSeries;
  return chip.log == TaskLog::hwts ? "hwts.data" : "stars_soc.data";
}

DeviceLog read_device_log(const Side& device, IdPacking packing) {
  DeviceLog log{&device};
  log.scheduler = read_scheduler_log(device, packing, log.losses);
  std::vector<TaskEdge> edges;
  const std::string_view series = task_series(*device.chip);
  if (device.chip->log == TaskLog::task_states) {
    add_state_edges(log.scheduler.task_states, edges);
  } else if (device.chip->log == TaskLog::hwts) {
    read_edges<decode_hwts>(series, packing, log, edges);
    read_edges<decode_hwts>("hwts.aiv_data", packing, log, edges);
  } else {
    read_edges<decode_stars>(series, packing, log, edges);
  }
  const bool is_damaged = !log.losses.empty();
  PairedTasks paired = pair_edges(std::move(edges), is_damaged);
  log.tasks = std::move(paired.tasks);
  log.unfinished_tasks = paired.unfinished;
  // The 310 completes some kinds of task without running them.
  if (device.chip->log != TaskLog::task_states) {
    log.losses.add({"unpaired_task",
                    paired.orphans,
                    "record",
                    device.file_of(series),
                    {},
                    "a task's start or end is missing, so its duration is unknown",
                    std::string(kAffects)});
  }

  if (device.chip->times_ai_cpu_by_state) {
    for (DeviceTask& task : log.tasks) task.type = kUnnamedTaskType;
    const auto ai_cpu = pair_edges(std::move(log.scheduler.ai_cpu_edges), is_damaged).tasks;
    const auto middle = log.tasks.insert(log.tasks.end(), ai_cpu.begin(), ai_cpu.end());
    std::ranges::inplace_merge(log.tasks, middle, {}, &DeviceTask::start);
  }
  log.copies = pair_edges(std::move(log.scheduler.copy_edges), is_damaged).tasks;
  return log;
}

}  // namespace npuscope::profile::capture
