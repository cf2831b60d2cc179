#include "profile/read/capture/scheduler_log.h"

namespace npuscope::profile::capture {

namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
using Entry = Record<40>;

constexpr uint8_t kTimelineTag = 3;
constexpr uint8_t kStepTag = 10;
constexpr uint8_t kCopyTag = 11;
constexpr uint8_t kTaskStateTag = 12;
constexpr uint8_t kFlipTag = 14;
constexpr uint8_t kBlocksTag = 15;

constexpr uint16_t kAiCpuTask = 1;
constexpr uint16_t kStreamDestroyed = 0xFFFF;

void add_edge(std::vector<TaskEdge>& edges, Entry entry, Nanos time, uint8_t state) {
  constexpr uint8_t kStarted = 1;
  constexpr uint8_t kEnded = 2;
  if (state != kStarted && state != kEnded) return;
  edges.push_back({.time = time,
                   .task_id = entry.get<uint16_t, 18>(),
                   .stream = static_cast<uint16_t>(entry.get<uint16_t, 16>() & kNarrowStreamMask),
                   .type = kAiCpuTask,
                   .is_end = state == kEnded});
}

void add_entry(SchedulerLog& log, Entry entry, Nanos time, const Side& device, IdPacking packing) {
  switch (entry.get<uint8_t, 1>()) {
    case kStepTag: {
      const bool is_v6 = device.chip->has_unique_task_ids();
      log.step_points.push_back({time, entry.get<uint64_t, 16>(), entry.get<uint32_t, 24>(),
                                 is_v6 ? entry.get<uint16_t, 34>() : entry.get<uint16_t, 32>(),
                                 is_v6 ? entry.get<uint16_t, 32>() : entry.get<uint16_t, 36>()});
      break;
    }
    case kCopyTag:
      if (device.chip->has_python_tables) add_edge(log.copy_edges, entry, time, entry.get<uint8_t, 20>());
      break;
    case kTaskStateTag:
      if (device.chip->times_ai_cpu_by_state && entry.get<uint16_t, 20>() == kAiCpuTask) {
        add_edge(log.ai_cpu_edges, entry, time, entry.get<uint8_t, 22>());
      }
      break;
    case kFlipTag:
      log.flips.push_back({time, static_cast<uint16_t>(*device.device), entry.get<uint16_t, 16>(),
                           entry.get<uint16_t, 22>(), entry.get<uint16_t, 18>() == kStreamDestroyed});
      break;
    case kBlocksTag:
      log.block_choices.push_back(
          {time, packing.unpack(entry.get<uint32_t, 16>()), entry.get<uint32_t, 20>()});
      break;
    default:
      break;
  }
}

}  // namespace

SchedulerLog read_scheduler_log(const Side& device, IdPacking packing, Losses& losses) {
  constexpr std::string_view kAffects = "steps, and tasks that only the scheduler times";
  SchedulerLog log;
  uint64_t impossible = 0;
  device.for_each_record(
      kSchedulerSeries, kSchedulerFraming, kAffects, losses, [&](std::string_view bytes, const Series&) {
        const auto tag = Head(bytes.data()).get<uint8_t, 1>();
        if (const auto state = ByteCursor(bytes).record<24>(); state && tag == kTimelineTag) {
          const auto time = device.clock.checked_time(state->get<uint64_t, 16>());
          if (!time) return void(++impossible);
          log.task_states.push_back(
              {*time, static_cast<uint16_t>(state->get<uint16_t, 12>() & kNarrowStreamMask),
               state->get<uint16_t, 14>(), state->get<uint16_t, 8>(), state->get<uint16_t, 10>()});
        } else if (const auto entry = ByteCursor(bytes).record<40>();
                   entry && tag >= kStepTag && tag <= kBlocksTag) {
          const auto time = device.clock.checked_time(entry->get<uint64_t, 8>());
          if (!time) return void(++impossible);
          add_entry(log, *entry, *time, device, packing);
        }
      });
  device.report_impossible(kSchedulerSeries, impossible, kAffects, losses);
  return log;
}

}  // namespace npuscope::profile::capture
