#include <algorithm>
#include <map>

#include "profile/read/capture/enumerations.h"
#include "profile/read/capture/sampling/sample_table.h"
#include "profile/read/capture/sampling/sampling.h"

namespace npuscope::profile::capture {

namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

// No device has a petabyte. The driver writes all ones for a size that it could not read.
constexpr uint64_t kMostBytes = uint64_t{1} << 50;

std::string npu_name(uint32_t device) { return "NPU:" + std::to_string(device); }

// The graph engine allocating or freeing a block.
struct MemoryEvent {
  Nanos time = 0;
  uint64_t address = 0;
  int64_t bytes = 0;
  int64_t allocated = 0;
  int64_t reserved = 0;
  StringId name{};
  uint32_t device = 0;
  uint32_t thread = 0;
};

std::vector<MemoryEvent> read_memory_events(const Sampling& sampling, const Side& host) {
  std::vector<MemoryEvent> events;
  sampling.read<256>(host, "additional.task_memory_info", kHostFraming<256>,
                     "memory_record and operator_memory", [&](Record<256> record) {
                       const auto time = host.clock.checked_time(record.get<uint64_t, 16>());
                       if (!time || record.get<uint64_t, 32>() + kMostBytes > 2 * kMostBytes ||
                           (record.get<uint64_t, 48>() | record.get<uint64_t, 56>()) > kMostBytes) {
                         return false;
                       }
                       events.push_back({*time, record.get<uint64_t, 24>(), record.get<int64_t, 32>(),
                                         record.get<int64_t, 48>(), record.get<int64_t, 56>(),
                                         sampling.names->of_optional_hash(record.get<uint64_t, 40>()),
                                         record.get<uint32_t, 64>(), record.get<uint32_t, 8>()});
                       return true;
                     });
  std::ranges::stable_sort(events, {}, &MemoryEvent::time);
  return events;
}

void add_events(const std::vector<MemoryEvent>& events, Profile& profile) {
  SampleTable table("memory_events", "Each allocation and release by the graph engine",
                    {{"Timestamp(us)", "When"},
                     {"Name", "The operator"},
                     {"Action", "allocate or release"},
                     {"Address", "Where the block starts"},
                     {"Size(B)", "The block", "B"},
                     {"Total Allocated(B)", "All blocks, afterwards", "B"},
                     {"Total Reserved(B)", "The pool, afterwards", "B"},
                     {"tid", "The thread"}});
  for (const MemoryEvent& event : events) {
    table.add(event.device, Timestamp{event.time}, profile.strings[event.name],
              event.bytes < 0 ? "release" : "allocate", static_cast<int64_t>(event.address),
              std::abs(event.bytes), event.allocated, event.reserved, event.thread);
  }
  table.finish(profile.side_tables);
}

void add_blocks(const std::vector<MemoryEvent>& events, Profile& profile) {
  std::vector<std::pair<const MemoryEvent*, const MemoryEvent*>> blocks;
  std::map<std::pair<uint32_t, uint64_t>, std::size_t> live;
  for (const MemoryEvent& event : events) {
    if (event.bytes > 0) {
      live[{event.device, event.address}] = blocks.size();
      blocks.emplace_back(&event, nullptr);
    } else if (const auto freed = live.extract({event.device, event.address})) {
      blocks[freed.mapped()].second = &event;
    }
  }
  SampleTable table("operator_memory", "Each block that the graph engine allocated for an operator",
                    {{"Name", "The operator"},
                     measure("Size(KB)", "The block", "KiB"),
                     {"Allocation Time(us)", "When it was allocated"},
                     {"Duration(us)", "How long it was held"},
                     measure("Allocation Total Allocated(KB)", "All blocks, after its allocation", "KiB"),
                     measure("Allocation Total Reserved(KB)", "The pool, after its allocation", "KiB"),
                     measure("Release Total Allocated(KB)", "All blocks, after its release", "KiB"),
                     measure("Release Total Reserved(KB)", "The pool, after its release", "KiB"),
                     {"Device", "The device's name"}});
  for (const auto& [taken, freed] : blocks) {
    const bool is_freed = freed != nullptr;
    const MemoryEvent& last = is_freed ? *freed : *taken;
    const auto if_freed = [&](auto value) { return is_freed ? std::optional(value) : std::nullopt; };
    const std::string name(profile.strings[taken->name]);
    table.add(taken->device, name, in_kb(taken->bytes), Timestamp{taken->time},
              if_freed(Duration{last.time - taken->time}), in_kb(taken->allocated), in_kb(taken->reserved),
              if_freed(in_kb(last.allocated)), if_freed(in_kb(last.reserved)), npu_name(taken->device));
    profile.allocations.push_back({taken->time, if_freed(last.time), taken->bytes, taken->allocated,
                                   taken->reserved, profile.strings.intern("cann::" + name)});
  }
  table.finish(profile.side_tables);
}

}  // namespace

void read_npu_memory(const Sampling& sampling) {
  Profile& profile = sampling.profile;
  SampleTable table("npu_mem", "Samples of the memory in use, by the process and on the whole device",
                    {{"event", "APP or Device"},
                     measure("ddr(KB)", "In DDR", "KiB"),
                     measure("hbm(KB)", "In HBM", "KiB"),
                     measure("memory(KB)", "In both", "KiB"),
                     {"timestamp(us)", "When"}});
  for (const Side& device : sampling.sides.devices) {
    const bool has_long_times = device.has_second_sample_format();
    for (const std::string_view series : {"npu_mem.data", "npu_mem.app"}) {
      sampling.read<32>(device, series, kUnmarkedFraming<32>, "npu_mem", [&](Record<32> record) {
        const auto time = device.sampling_clock.checked_time(has_long_times ? record.get<uint64_t, 8>()
                                                                            : record.get<uint32_t, 0>());
        const auto event = record.get<uint32_t, 4>();
        const auto ddr = record.get<uint64_t, 16>();
        const auto hbm = record.get<uint64_t, 24>();
        if (!time || event > 1 || (ddr | hbm) > kMostBytes) return false;
        table.add(device.device, event == 0 ? "APP" : "Device", in_kb(ddr), in_kb(hbm), in_kb(ddr + hbm),
                  Timestamp{*time});
        if (event == 0)
          profile.memory_samples.push_back(
              {*time, 0, static_cast<int64_t>(ddr + hbm), profile.strings.intern("APP")});
        return true;
      });
    }
  }
  table.finish(profile.side_tables);
}

void read_module_memory(const Sampling& sampling) {
  // The samples are stamped by the host's counter.
  if (!sampling.sides.host) return;
  SampleTable table("npu_module_mem", "Samples of the memory that each part of CANN holds",
                    {{"Component", "The part"},
                     {"Timestamp(us)", "When"},
                     measure("Total Reserved(KB)", "What it holds", "KiB"),
                     {"Device", "The device's name"}});
  for (const Side& device : sampling.sides.devices) {
    sampling.read<24>(device, "npu_module_mem.data", kUnmarkedFraming<24>, "npu_module_mem",
                      [&](Record<24> record) {
                        const auto time = sampling.sides.host->clock.checked_time(record.get<uint64_t, 8>());
                        if (!time) return false;
                        const auto bytes = record.get<uint64_t, 16>();
                        table.add(device.device, module_name(record.get<uint32_t, 0>()), Timestamp{*time},
                                  bytes > kMostBytes ? std::nullopt : std::optional(in_kb(bytes)),
                                  npu_name(*device.device));
                        return true;
                      });
  }
  table.finish(sampling.profile.side_tables);
}

void read_operator_memory(const Sampling& sampling) {
  if (!sampling.sides.host) return;
  Profile& profile = sampling.profile;
  const std::vector<MemoryEvent> events = read_memory_events(sampling, *sampling.sides.host);
  SampleTable table("memory_record", "The graph engine's memory after each change",
                    {{"Component", "Whose memory"},
                     {"Timestamp(us)", "When"},
                     measure("Total Allocated(KB)", "All blocks", "KiB"),
                     measure("Total Reserved(KB)", "The pool", "KiB"),
                     {"Device", "The device's name"}});
  for (const MemoryEvent& event : events) {
    table.add(event.device, "GE", Timestamp{event.time}, in_kb(event.allocated), in_kb(event.reserved),
              npu_name(event.device));
    profile.memory_samples.push_back(
        {event.time, event.allocated, event.reserved, profile.strings.intern("GE")});
  }
  table.finish(profile.side_tables);
  add_events(events, profile);
  add_blocks(events, profile);
}

}  // namespace npuscope::profile::capture
