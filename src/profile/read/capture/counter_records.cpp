#include "profile/read/capture/counter_records.h"

#include <algorithm>

#include "base/large_vector.h"
#include "profile/read/capture/scheduler_log.h"

namespace npuscope::profile::capture {

namespace {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
using Visit = std::function<void(const CounterRecord&)>;

constexpr std::string_view kAffects = "the counter columns of op_summary";
constexpr unsigned kTaskFunction = 40;
constexpr unsigned kBlockFunction = 41;
constexpr unsigned kV6TaskFunction = 42;

template <std::size_t Offset, std::size_t Count, std::size_t Size>
void read_counts(Record<Size> bytes, CounterRecord& record) {
  std::ranges::copy(bytes.template get<std::array<uint64_t, Count>, Offset>(), record.counts.begin());
}

// Each returns whether the record is one that we use.
bool decode_stars(Record<128> bytes, const Side& device, IdPacking packing, CounterRecord& record) {
  constexpr unsigned kFftsPlus = 4;
  constexpr unsigned kCubeSubtask = 0;
  constexpr unsigned kMixedCubeLed = 6;
  constexpr unsigned kMixedVectorLed = 7;
  const unsigned function = bytes.get<uint8_t, 0>() & 0x3F;
  const unsigned ffts = bytes.get<uint8_t, 21>() >> 5;
  const unsigned subtask = bytes.get<uint8_t, 16>();
  const bool is_cube_led =
      ffts == 0 || (ffts == kFftsPlus && (subtask == kCubeSubtask || subtask == kMixedCubeLed));
  record.is_block = function == kBlockFunction;
  if (record.is_block) {
    const bool is_mixed = ffts == kFftsPlus && (subtask == kMixedCubeLed || subtask == kMixedVectorLed);
    const bool is_on_cube = (bytes.get<uint8_t, 20>() & 1) == 0;
    if (!is_mixed || is_on_cube == is_cube_led) return false;
  } else if (function != kTaskFunction) {
    return false;
  }
  record.core = is_cube_led != record.is_block ? CoreKind::cube : CoreKind::vector;
  record.id = packing.unpack(bytes.get<uint32_t, 4>());
  record.context = ffts == kFftsPlus ? bytes.get<uint16_t, 18>() : kNone;
  record.has_overflowed = (bytes.get<uint8_t, 17>() & 4) != 0;
  record.end = device.clock.checked_time(bytes.get<uint64_t, 120>());
  record.cycles = bytes.get<uint64_t, 32>();
  read_counts<48, 8>(bytes, record);
  return true;
}

bool decode_v6(Record<128> bytes, const Side& device, IdPacking packing, CounterRecord& record) {
  if ((bytes.get<uint8_t, 0>() & 0x3F) != kV6TaskFunction) return false;
  record.id = packing.unpack(bytes.get<uint32_t, 4>());
  record.core = (bytes.get<uint8_t, 20>() & 1) == 0 ? CoreKind::cube : CoreKind::vector;
  record.has_overflowed = (bytes.get<uint8_t, 17>() & 4) != 0;
  const auto start = device.clock.checked_time(bytes.get<uint64_t, 112>());
  record.end = start ? device.clock.checked_time(bytes.get<uint64_t, 120>()) : std::nullopt;
  record.duration = record.end.value_or(0) - start.value_or(0);
  record.cycles = bytes.get<uint64_t, 8>();
  read_counts<32, 10>(bytes, record);
  return true;
}

void read_timed(const Side& device, IdPacking packing, Losses& losses, const Visit& visit) {
  const std::string_view name = counter_series(*device.chip);
  const bool is_v6 = device.chip->log == TaskLog::stars_v6;
  uint64_t impossible = 0;
  CounterRecord record;
  device.for_each_record(
      name, kDeviceFraming<128>, kAffects, losses, [&](std::string_view bytes, const Series&) {
        if (!(is_v6 ? decode_v6 : decode_stars)(Record<128>(bytes.data()), device, packing, record)) return;
        if (!record.end) return void(++impossible);
        visit(record);
      });
  device.report_impossible(name, impossible, kAffects, losses);
}

void read_hwts(const Side& device, std::string_view name, CoreKind core, Losses& losses, const Visit& visit) {
  CounterRecord record{.core = core};
  device.for_each_record(
      name, kDeviceFraming<128>, kAffects, losses, [&](std::string_view text, const Series&) {
        const Record<128> bytes(text.data());
        record.id = {bytes.get<uint32_t, 96>() & kNarrowStreamMask, bytes.get<uint16_t, 6>()};
        record.cycles = bytes.get<uint64_t, 16>();
        read_counts<32, 8>(bytes, record);
        visit(record);
      });
}

// The 310's scheduler writes the counters, in either of two files.
void read_scheduled(const Side& device, std::string_view name, Losses& losses, const Visit& visit) {
  constexpr uint8_t kCounterTag = 4;
  CounterRecord record;
  device.for_each_record(
      name, kSchedulerFraming, kAffects, losses, [&](std::string_view text, const Series&) {
        const auto bytes = ByteCursor(text).record<112>();
        if (!bytes || bytes->get<uint8_t, 1>() != kCounterTag) return;
        record.id = {bytes->get<uint16_t, 10>() & kNarrowStreamMask, bytes->get<uint16_t, 12>()};
        record.has_overflowed = bytes->get<uint16_t, 14>() != 0;
        read_counts<24, 8>(*bytes, record);
        record.cycles = bytes->get<uint64_t, 88>();
        record.blocks = bytes->get<uint16_t, 104>();
        visit(record);
      });
}

}  // namespace

std::string_view counter_series(const Chip& chip) {
  return chip.has_contexts() ? "ffts_profile.data" : "aicore.data";
}

void for_each_counter_record(const Side& device, IdPacking packing, Losses& losses, const Visit& visit) {
  const std::string_view name = counter_series(*device.chip);
  if (device.chip->has_contexts()) {
    read_timed(device, packing, losses, visit);
  } else if (device.chip->log == TaskLog::hwts) {
    read_hwts(device, name, CoreKind::cube, losses, visit);
    read_hwts(device, "aiVectorCore.data", CoreKind::vector, losses, visit);
  } else {
    read_scheduled(device, name, losses, visit);
    Losses listed_with_the_tasks;
    read_scheduled(device, kSchedulerSeries, listed_with_the_tasks, visit);
  }
}

std::vector<FrequencySample> read_frequencies(const Side& device, double nominal_mhz, Losses& losses) {
  constexpr std::size_t kRecordBytes = 888;
  constexpr std::string_view kAffected = "the cores' frequency, and the times in the counter columns";
  std::vector<FrequencySample> samples;
  for (const std::string_view name : {"lpmFreqConv.data", "lpmInfoConv.data"}) {
    // The newer file also has voltages, and gives each record's kind.
    const bool has_kinds = name == "lpmInfoConv.data";
    uint64_t impossible = 0;
    device.for_each_record(name, kUnmarkedFraming<kRecordBytes>, kAffected, losses,
                           [&](std::string_view bytes, const Series&) {
                             ByteCursor cursor(bytes);
                             const auto count = *cursor.read<uint32_t>();
                             const auto kind = *cursor.read<uint32_t>();
                             if (count > cursor.remaining() / 16) return void(++impossible);
                             for (uint32_t index = 0; index < count && (!has_kinds || kind == 0); ++index) {
                               const auto entry = *cursor.record<16>();
                               if (const auto time = device.clock.checked_time(entry.get<uint64_t, 0>())) {
                                 samples.push_back({*time, *device.device, entry.get<uint32_t, 8>()});
                               }
                             }
                           });
    device.report_impossible(name, impossible, kAffected, losses);
  }
  sort_nearly_sorted(std::span(samples), &FrequencySample::time);
  if (device.bytes("lpmFreqConv.data") + device.bytes("lpmInfoConv.data") == 0) return samples;
  // The log begins, when the clocks were read, with the last change before that or the nominal frequency.
  const auto later =
      std::ranges::lower_bound(samples, device.clock.anchor_time(), {}, &FrequencySample::time);
  const FrequencySample first{device.clock.anchor_time(), *device.device,
                              later == samples.begin() ? static_cast<uint32_t>(nominal_mhz) : later[-1].mhz};
  samples.insert(samples.erase(samples.begin(), later), first);
  return samples;
}

}  // namespace npuscope::profile::capture
