#include "base/text.h"
#include "profile/read/capture/expansion.h"
#include "profile/read/capture/op_finder.h"
#include "profile/read/capture/sampling/sample_table.h"
#include "profile/read/capture/sampling/sampling.h"

namespace npuscope::profile::capture {

namespace {

using std::uint32_t;
using std::uint64_t;

constexpr uint32_t kKernelRecord = 0;
constexpr uint32_t kQueueRecord = 1;
constexpr uint32_t kGetNextRecord = 3;
// Before 2023 a kernel's record had a file of its own, and no header.
constexpr Framing kOldKernelFraming{[](Head head) -> std::size_t { return has_host_magic(head) ? 128 : 0; },
                                    has_host_magic};

struct AiCpuTables {
  SampleTable kernels{"aicpu",
                      "The phases of each AI CPU kernel",
                      {{"Timestamp(us)", "When it started"},
                       {"Node", "Its operator"},
                       measure("Compute_time(us)", "Computing", "us"),
                       measure("Memcpy_time(us)", "Copying", "us"),
                       {"Task_time(us)", "From its start to its end"},
                       measure("Dispatch_time(us)", "Being dispatched", "us"),
                       {"Total_time(us)", "From its submission until it was cleared"},
                       {"Stream ID", "The stream"},
                       {"Task ID", "The task's id on its stream"}}};
  SampleTable waits{"aicpu_mi",
                    "Each wait for the next batch of data",
                    {{"Node Name", "The wait"},
                     measure("Start Time(us)", "On the AI CPU's own clock", "us"),
                     measure("End Time(us)", "On the same clock", "us"),
                     {"Queue Size", "The batches that were ready"}}};
  SampleTable queue{"dp",
                    "What happened in the queue of input data",
                    {{"Timestamp(us)", "When"},
                     {"Action", "What"},
                     {"Source", "The queue"},
                     {"Cached Buffer Size", "Its length"}}};
};

bool add_kernel(Record<128> body, TaskId id, const Side& device, OpFinder& finder, const Profile& profile,
                SampleTable& table) {
  const auto start = device.clock.checked_time(body.get<uint64_t, 16>());
  const auto end = device.clock.checked_time(body.get<uint64_t, 56>());
  // A kernel that was running when profiling began has no start.
  if (!start || !end) return body.get<uint64_t, 16>() == 0 || body.get<uint64_t, 56>() == 0;
  const auto submitted = device.clock.checked_time(body.get<uint64_t, 72>());
  const auto cleared = device.clock.checked_time(body.get<uint64_t, 96>());
  const uint32_t op = finder.nearest(id, *start);
  const auto between = [](uint64_t from, uint64_t to) {
    return to < from ? 0.0 : static_cast<double>(to - from);
  };
  table.add(device.device, Timestamp{*start},
            profile.strings.get(op == kNone ? StringId::none : profile.info(profile.ops[op]).name),
            between(body.get<uint64_t, 24>(), body.get<uint64_t, 32>()),
            between(body.get<uint64_t, 32>(), body.get<uint64_t, 40>()), Duration{*end - *start},
            static_cast<double>(body.get<uint32_t, 108>()),
            submitted && cleared ? std::optional(Duration{*cleared - *submitted}) : std::nullopt,
            op == kNone ? id.stream : profile.ops[op].stream, id.task);
  return true;
}

// "Node:GetNext_dequeue_wait, queue size:0, Run start:144823312317, Run end:144823428813"
bool add_wait(std::string_view line, const Side& device, SampleTable& table) {
  std::vector<std::string_view> values = split(line, ',');
  if (values.size() != 4) return false;
  for (std::string_view& value : values) value = trim(value.substr(value.find(':') + 1));
  table.add(device.device, values[0], parse_number<double>(values[2]), parse_number<double>(values[3]),
            parse_number<std::int64_t>(values[1]));
  return true;
}

void read_device(const Sampling& sampling, const Side& device, AiCpuTables& tables) {
  constexpr std::string_view kOldKernels = "DATA_PREPROCESS.AICPU";
  const bool has_kernels = device.bytes(kAiCpuSeries) + device.bytes(kOldKernels) > 0;
  const Profile& profile = sampling.profile;
  OpFinder finder(has_kernels ? std::span(profile.ops) : std::span<const Op>(), *device.device, *device.chip);
  sampling.read<128>(device, kOldKernels, kOldKernelFraming, "aicpu", [&](Record<128> record) {
    return add_kernel(record, sampling.packing.unpack(record.get<uint32_t, 4>()), device, finder, profile,
                      tables.kernels);
  });
  sampling.read_lines(device, "DATA_PREPROCESS.AICPUMI", "aicpu_mi",
                      [&](std::string_view line) { return add_wait(line, device, tables.waits); });
  sampling.read<256>(device, kAiCpuSeries, kHostFraming<256>, kAiCpuAffects, [&](Record<256> record) {
    const auto type = record.get<uint32_t, 4>();
    if (type == kKernelRecord) {
      const TaskId id = device.chip->has_unique_task_ids()
                            ? TaskId{kUnknownStream, record.get<uint32_t, 24>() >> 16}
                            : sampling.packing.unpack(record.get<uint32_t, 24>());
      return add_kernel(Record<128>(record.bytes<kHostHeaderBytes, 128>().data()), id, device, finder,
                        profile, tables.kernels);
    }
    if (type == kGetNextRecord) {
      tables.waits.add(device.device, record.get<uint32_t, 24>() == 1 ? "GetNext_dequeue_wait" : "",
                       static_cast<double>(record.get<uint64_t, 40>()),
                       static_cast<double>(record.get<uint64_t, 48>()), record.get<uint64_t, 32>());
    } else if (type == kQueueRecord) {
      const auto time = device.clock.checked_time(record.get<uint64_t, 16>());
      if (!time) return false;
      tables.queue.add(device.device, Timestamp{*time}, until_nul(record.bytes<24, 16>()),
                       until_nul(record.bytes<40, 64>()), record.get<uint64_t, 112>());
    }
    return true;
  });
}

}  // namespace

void read_ai_cpu(const Sampling& sampling) {
  AiCpuTables tables;
  for (const Side& device : sampling.sides.devices) read_device(sampling, device, tables);
  for (SampleTable* table : {&tables.kernels, &tables.waits, &tables.queue})
    table->finish(sampling.profile.side_tables);
}

}  // namespace npuscope::profile::capture
