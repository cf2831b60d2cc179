#include "synth/capture/metadata.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "io/json_writer.h"

namespace npuscope::synth {

namespace {

constexpr Nanos kMonotonicBegin = 86'400'000'000'000;
constexpr std::uint64_t kHostAnchor = 8'640'000'000'000;
constexpr std::uint64_t kDeviceAnchor = 4'000'000'000'000;
constexpr std::int64_t kDriverVersion = 467992;

using EventLists = std::map<std::string, std::string_view>;

std::string_view events_of(std::int64_t chip, const std::string& set) {
  const EventLists usual = {
      {"PipeUtilization", "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55"},
      {"PipeUtilizationExct", "0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55"},
      {"PipelineExecuteUtilization", "0x12c,0x49,0x4a,0x9,0x302,0xc,0xd,0x303"},
      {"ArithmeticUtilization", "0x49,0x4a,0x4b,0x4c,0x4d,0x4e,0x4f"},
      {"Memory", "0x15,0x16,0x31,0x32,0xf,0x10,0x12,0x13"},
      {"MemoryL0", "0x1b,0x1c,0x21,0x22,0x27,0x29,0x28,0x2a"},
      {"MemoryUB", "0x10,0x13,0x37,0x38,0x3d,0x3e,0x43,0x44"},
      {"ResourceConflictRatio", "0x64,0x65,0x66"},
      {"Custom:0x8,0x9", "0x8,0x9"},
  };
  const EventLists of_950 = {
      {"PipeUtilization", "0x501,0x301,0x1,0x701,0x202,0x203,0x34,0x35,0x714"},
      {"ArithmeticUtilization", "0x323,0x324"},
      {"Memory", "0x400,0x401,0x56f,0x571,0x570,0x572,0x707,0x709"},
      {"MemoryL0", "0x304,0x703,0x306,0x705,0x712,0x30a,0x308"},
      {"MemoryUB", "0x3,0x5,0x70c,0x206,0x204,0x571,0x572"},
      {"ResourceConflictRatio", "0x540,0x556,0x502,0x528"},
      {"L2Cache", "0x424,0x425,0x426,0x42a,0x42b,0x42c"},
  };
  const EventLists& lists = chip >= 15 ? of_950 : usual;
  if (set.empty()) return "";
  if (!lists.contains(set))
    throw usage_error(fmt::format("cannot make up the metric set {} for chip {}", set, chip));
  return lists.at(set);
}

Value sample_of(const CaptureJob& job, const std::string& devices) {
  const std::int64_t chip = job.platform_version;
  const std::string usual = chip == 7 ? "PipelineExecuteUtilization" : "PipeUtilization";
  const std::string vector_set = job.metrics == "none" ? "" : job.metrics.empty() ? usual : job.metrics;
  const std::string cube_set = chip == 5 && job.metrics.empty() ? "PipeUtilizationExct" : vector_set;
  const char* mode = cube_set.empty() ? "" : "task-based";
  const char* state = cube_set.empty() ? "" : "on";
  return Value::Object{{"prof_level", fmt::format("level{}", job.model.level)},
                       {"devices", devices},
                       {"job_id", devices},
                       {"ai_core_profiling", state},
                       {"ai_core_profiling_mode", mode},
                       {"ai_core_metrics", cube_set},
                       {"ai_core_profiling_events", events_of(chip, cube_set)},
                       {"aiv_profiling", state},
                       {"aiv_profiling_mode", mode},
                       {"aiv_metrics", vector_set},
                       {"aiv_profiling_events", events_of(chip, vector_set)},
                       {"aicore_sampling_interval", 10},
                       {"aiv_sampling_interval", 10},
                       {"llc_profiling", ""}};
}

Value info_of(const CaptureJob& job, std::optional<std::int64_t> device) {
  Value::Array devices;
  if (device) {
    const std::string mhz = fmt::format("{}", kCoreMhz);
    devices.emplace_back(Value::Object{{"id", *device},
                                       {"hwts_frequency", "50"},
                                       {"aic_frequency", mhz},
                                       {"aiv_frequency", mhz},
                                       {"ai_core_num", kCubeCores},
                                       {"aiv_num", kVectorCores}});
  }
  return Value::Object{{"version", "1.0"},
                       {"platform_version", std::to_string(job.platform_version)},
                       {"drvVersion", kDriverVersion},
                       {"devices", device ? std::to_string(*device) : ""},
                       {"pid", "4242"},
                       {"pid_name", "made_up"},
                       {"hostname", "made-up"},
                       {"jobInfo", "NA"},
                       {"memoryTotal", 1 << 28},
                       {"netCard", Value::Array()},
                       {"rank_id", -1},
                       {"CPU", Value::Array{Value().set("Frequency", "100.000000")}},
                       {"DeviceInfo", devices}};
}

std::string moment(std::string_view key, Nanos time) {
  return to_json(Value()
                     .set("clockMonotonicRaw", std::to_string(kMonotonicBegin + time))
                     .set(key, std::to_string((kCaptureBegin + time) / 1000)));
}

}  // namespace

std::uint64_t host_ticks(Nanos time) { return kHostAnchor + time / 10; }
std::uint64_t device_ticks(Nanos time) { return kDeviceAnchor + time / kTick; }

void write_metadata(const CaptureJob& job, std::optional<std::int64_t> device, Nanos end,
                    const std::filesystem::path& folder, OutputSet& outputs) {
  const std::string suffix = device ? fmt::format(".{}", *device) : "";
  const auto write = [&](const std::string& name, std::string_view text) {
    write_file(outputs, folder / name, text);
  };
  const auto anchor = [](std::uint64_t ticks) {
    return fmt::format("clock_monotonic_raw: {}\ncntvct: {}\n", kMonotonicBegin, ticks);
  };
  write("info.json" + suffix, to_json(info_of(job, device)));
  // The host is device 64 to the profiler.
  write("sample.json", to_json(sample_of(job, std::to_string(device.value_or(64)))));
  write("start_info" + suffix, moment("collectionTimeBegin", 0));
  write("end_info" + suffix, moment("collectionTimeEnd", end));
  write("host_start.log" + suffix,
        fmt::format("[{}]\n{}cntvct_diff: 0\n", device ? fmt::format("Device{}", *device) : "Host",
                    anchor(kHostAnchor)));
  if (device) write("dev_start.log" + suffix, anchor(kDeviceAnchor));
}

}  // namespace npuscope::synth
