#include "synth/capture/device_recorder.h"

#include <fmt/core.h>

#include "synth/capture/metadata.h"

namespace npuscope::synth {

namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

constexpr uint16_t kMagic = 0x6BD3;
constexpr uint8_t kFftsPlus = 4;
constexpr uint8_t kMixedCubeLed = 6;
constexpr uint8_t kMixedVectorLed = 7;
constexpr std::string_view kScheduler = "ts_track.data";

bool is_v6(const CaptureJob& job) { return job.platform_version >= 15; }

uint8_t device_type(TaskKind kind, bool v6) {
  if (kind == TaskKind::ai_cpu) return v6 ? 5 : 1;
  if (kind == TaskKind::vector) return v6 ? 1 : 2;
  if (kind == TaskKind::notify_wait) return 7;
  return kind == TaskKind::copy ? 11 : 0;
}

// The cycles of `blocks` blocks that keep the cores busy for most of the span.
uint64_t cycles_of(Interval span, uint32_t blocks, uint32_t cores) {
  const uint32_t rounds = (blocks + cores - 1) / cores;
  return static_cast<uint64_t>(0.9 * to_us(span.length()) * kCoreMhz * blocks / rounds);
}

template <std::size_t Size>
RecordBytes<Size> scheduler_record(uint8_t tag) {
  return RecordBytes<Size>()
      .template set<uint8_t, 0>(1)
      .template set<uint8_t, 1>(tag)
      .template set<uint16_t, 2>(Size);
}

template <std::size_t Size>
RecordBytes<Size> stars_record(unsigned function, unsigned number, unsigned type, uint32_t ids) {
  return RecordBytes<Size>()
      .template set<uint16_t, 0>(function | (number & 0xF) << 6 | type << 10)
      .template set<uint16_t, 2>(kMagic)
      .template set<uint32_t, 4>(ids);
}

}  // namespace

DeviceRecorder::DeviceRecorder(const CaptureJob& job, std::int64_t device,
                               const std::filesystem::path& capture, OutputSet& outputs)
    : job_(job),
      device_(device),
      folder_(capture / fmt::format("device_{}", device)),
      outputs_(outputs),
      files_(folder_, fmt::format(".{}", device), job.slice_bytes, outputs),
      random_(device + 1) {}

void DeviceRecorder::run(const StreamTask& task, Interval span) {
  const bool is_stars = job_.platform_version >= 5;
  if (is_stars) {
    log_stars(task, span);
  } else if (job_.platform_version == 0) {
    log_states(task, span);
  } else {
    log_hwts(task, span);
  }
  if (!task.has_counters() || job_.metrics == "none") return;
  if (!is_stars) return count_untimed(task, span);
  is_v6(job_) ? count_v6(task, span) : count_stars(task, span);
}

uint32_t DeviceRecorder::id_words(const StreamTask& task) const {
  return is_v6(job_) ? task.id : task.stream | task.id << 16;
}

void DeviceRecorder::log_stars(const StreamTask& task, Interval span) {
  const auto log = [&](unsigned function, Nanos time) {
    auto record = stars_record<64>(function, logged_++, device_type(task.kind, is_v6(job_)), id_words(task));
    record.set<uint64_t, 8>(device_ticks(time));
    if (function > 1)
      record.set<uint8_t, 16>(task.is_cube_led() ? kMixedCubeLed : kMixedVectorLed)
          .set<uint16_t, 20>(kFftsPlus << 13);
    files_.add("stars_soc.data", std::string_view(record).substr(0, is_v6(job_) ? 32 : 64));
  };
  log(0, span.start);
  if (task.is_mixed() && !is_v6(job_)) {
    log(34, span.start);
    log(35, span.end);
  }
  log(1, span.end);
}

void DeviceRecorder::log_hwts(const StreamTask& task, Interval span) {
  for (const unsigned is_end : {0, 1}) {
    const uint64_t ticks = device_ticks(is_end != 0 ? span.end : span.start);
    if (job_.platform_version == 1 && task.kind == TaskKind::ai_cpu) {
      files_.add(kScheduler, scheduler_record<40>(12)
                                 .set<uint64_t, 8>(ticks)
                                 .set<uint32_t, 16>(id_words(task))
                                 .set<uint16_t, 20>(1)
                                 .set<uint8_t, 22>(1 + is_end));
      continue;
    }
    const uint8_t type = task.kind == TaskKind::copy ? 9 : device_type(task.kind, false);
    files_.add("hwts.data", RecordBytes<64>()
                                .set<uint8_t, 0>(is_end | logged_++ << 4)
                                .set<uint8_t, 1>(type)
                                .set<uint16_t, 2>(kMagic)
                                .set<uint16_t, 6>(task.id)
                                .set<uint64_t, 8>(ticks)
                                .set<uint32_t, 16>(task.stream));
  }
}

void DeviceRecorder::log_states(const StreamTask& task, Interval span) {
  uint16_t state = 0;
  // Waiting, running, complete.
  for (const Nanos time : {span.start - 10 * kTick, span.start, span.end}) {
    files_.add(kScheduler, scheduler_record<32>(3)
                               .set<uint16_t, 8>(static_cast<uint16_t>(task.kind))
                               .set<uint16_t, 10>(++state)
                               .set<uint32_t, 12>(id_words(task))
                               .set<uint64_t, 16>(device_ticks(time)));
  }
}

DeviceRecorder::Counts DeviceRecorder::counts_within(uint64_t cycles) {
  Counts counts{};
  for (uint64_t& count : counts) count = cycles * (5 + random_() % 44) / 100;
  // In most sets, the last slot has the instruction cache's misses.
  counts.back() /= 40;
  return counts;
}

void DeviceRecorder::count_stars(const StreamTask& task, Interval span) {
  const auto count = [&](unsigned function, bool is_on_cube, uint64_t cycles) {
    auto record = stars_record<128>(function, counted_++, 0, id_words(task));
    const uint8_t ffts = task.is_mixed() ? kFftsPlus : task.is_cube_led() ? 0 : 1;
    if (task.is_mixed()) record.set<uint8_t, 16>(task.is_cube_led() ? kMixedCubeLed : kMixedVectorLed);
    record.set<uint8_t, 20>(is_on_cube ? 0 : 1)
        .set<uint8_t, 21>(ffts << 5)
        .set<uint64_t, 32>(cycles)
        .set<Counts, 48>(counts_within(cycles));
    files_.add(
        "ffts_profile.data",
        record.set<uint64_t, 112>(device_ticks(span.start)).set<uint64_t, 120>(device_ticks(span.end) - 1));
  };
  const bool is_cube = task.is_cube_led();
  const uint32_t other_blocks = task.is_mixed() ? task.blocks * kMixRatio : 0;
  for (uint32_t block = 0; block < other_blocks; ++block) {
    count(41, !is_cube, cycles_of(span, other_blocks, is_cube ? kVectorCores : kCubeCores) / other_blocks);
  }
  count(40, is_cube, cycles_of(span, task.blocks, is_cube ? kCubeCores : kVectorCores));
}

void DeviceRecorder::count_v6(const StreamTask& task, Interval span) {
  for (const bool leads : {true, false}) {
    if (!leads && !task.is_mixed()) break;
    const bool is_on_cube = leads == task.is_cube_led();
    const uint64_t cycles = cycles_of(span, task.blocks, is_on_cube ? kCubeCores : kVectorCores);
    files_.add("ffts_profile.data", stars_record<128>(42, counted_++, 0, task.id)
                                        .set<uint64_t, 8>(cycles)
                                        .set<uint8_t, 17>((leads ? 1 : 0) | (task.is_mixed() ? 2 : 0))
                                        .set<uint8_t, 20>(is_on_cube ? 0 : 1)
                                        .set<Counts, 32>(counts_within(cycles))
                                        .set<uint64_t, 96>(cycles / 7)
                                        .set<uint64_t, 112>(device_ticks(span.start) + 1)
                                        .set<uint64_t, 120>(device_ticks(span.end) - 1));
  }
}

void DeviceRecorder::count_untimed(const StreamTask& task, Interval span) {
  const uint64_t cycles = cycles_of(span, task.blocks, kCubeCores);
  if (job_.platform_version == 0) {
    files_.add("aicore.data", scheduler_record<112>(4)
                                  .set<uint32_t, 10>(id_words(task))
                                  .set<Counts, 24>(counts_within(cycles))
                                  .set<uint64_t, 88>(cycles)
                                  .set<uint64_t, 96>(device_ticks(span.end))
                                  .set<uint16_t, 104>(task.blocks));
  } else {
    files_.add("aicore.data", RecordBytes<128>()
                                  .set<uint8_t, 0>(5 | counted_++ << 4)
                                  .set<uint16_t, 2>(kMagic)
                                  .set<uint16_t, 6>(task.id)
                                  .set<uint64_t, 16>(cycles)
                                  .set<Counts, 32>(counts_within(cycles))
                                  .set<uint32_t, 96>(task.stream));
  }
}

void DeviceRecorder::flip(const StreamTask& flip, Nanos time) {
  files_.add(kScheduler, scheduler_record<40>(14)
                             .set<uint64_t, 8>(device_ticks(time))
                             .set<uint16_t, 16>(flip.stream)
                             .set<uint16_t, 18>(flip.flips)
                             .set<uint16_t, 22>(flip.id));
}

void DeviceRecorder::step_point(uint16_t point, uint32_t model, uint64_t iteration, Nanos time) {
  auto record = scheduler_record<40>(10)
                    .set<uint64_t, 8>(device_ticks(time))
                    .set<uint64_t, 16>(iteration)
                    .set<uint64_t, 24>(model);
  files_.add(kScheduler, is_v6(job_) ? record.set<uint16_t, 32>(point) : record.set<uint16_t, 36>(point));
}

void DeviceRecorder::finish(Nanos end) {
  files_.flush();
  write_metadata(job_, device_, end, folder_, outputs_);
}

}  // namespace npuscope::synth
