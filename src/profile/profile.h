#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/intervals.h"
#include "base/losses.h"
#include "base/string_pool.h"
#include "base/time.h"
#include "profile/collective.h"
#include "profile/communication.h"
#include "profile/host.h"
#include "profile/memory.h"
#include "profile/settings.h"
#include "profile/step_time.h"

// What one rank did, whatever format it was read from. Text is an id into `Profile::strings`.
namespace npuscope::profile {

// An absent id or index.
inline constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

// The `OpInfo::core` of communication operators.
inline constexpr std::string_view kCommunicationCore = "COMMUNICATION";

// When the profiler ran.
struct Recording {
  Nanos begin = 0;
  // Absent after a crash.
  std::optional<Nanos> end;
};

// The process that was profiled. Only a raw capture tells.
struct Session {
  std::uint32_t process_id = 0;
  std::string process_name;
  std::string host_name;
  std::string host_uid;
  // The rank that the profile states, which is not always the number that a command gives it.
  std::optional<std::uint32_t> rank;
  std::optional<Recording> recording;
};

struct Device {
  std::uint32_t id = 0;
  std::string chip;
  // 0 when unknown.
  std::uint32_t cube_cores = 0;
  std::uint32_t vector_cores = 0;
  double core_mhz = 0;
  std::optional<Recording> recording;
};

// One side's tensors in the vendor's spelling: ";" between tensors, "," between dimensions, no quotes.
struct TensorList {
  StringId shapes{};
  StringId types{};
  StringId formats{};

  bool operator==(const TensorList&) const = default;
};

// What the runs of an operator share. Analyses classify each of these once, not each run.
struct OpInfo {
  StringId name{};
  // Level 0 records none of the following three.
  StringId type{};
  // "AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "AI_CPU", "COMMUNICATION" (which older files call "HCCL") and
  // so on. On a GPU: "GPU", "GPU_COPY" or "COMMUNICATION".
  StringId core{};
  // "static" or "dynamic".
  StringId state{};
  // "YES" or "NO".
  StringId hf32{};
  std::uint32_t blocks = 0;
  std::uint32_t mix_blocks = 0;
  TensorList inputs;
  TensorList outputs;
  StringId attributes{};

  bool operator==(const OpInfo&) const = default;
};

// One run of an operator on a device: a row of op_summary or kernel_details.
struct Op {
  Nanos start = 0;
  Nanos duration = 0;
  std::uint32_t info = 0;
  std::uint32_t device = 0;
  std::uint32_t model = kNone;
  std::uint32_t stream = kNone;
  std::uint32_t task_id = kNone;
  std::uint32_t context = kNone;
  // The id of its step.
  std::uint32_t step = kNone;
  // Its launch, in `calls`.
  std::uint32_t call = kNone;

  Nanos end() const { return start + duration; }
};

// A hardware counter column, under the vendor's name, such as "aic_mac_ratio" or "aicore_time(us)".
struct Counter {
  std::string name;
  std::string meaning;
  bool is_whole_number = false;
  // By index in `ops`; NaN where there is none. At level 0 times are 0, which means unknown.
  std::function<double(std::size_t op)> value;
};

// Anything that a device ran, be it a kernel, a copy or a wait for an event.
struct Task {
  Nanos start = 0;
  Nanos duration = 0;
  StringId kernel_name{};
  // The host runtime's name for the kind of task, such as "KERNEL_AIVEC", else the device's.
  StringId type{};
  // Its operator's description, in `op_infos`.
  std::uint32_t info = kNone;
  std::uint32_t model = kNone;
  std::uint32_t stream = 0;
  std::uint32_t task_id = 0;
  // Tells apart the tasks of a stream that have one id.
  std::uint32_t batch = 0;
  std::uint32_t context = kNone;
  std::uint32_t call = kNone;
  // In `copies`, if it is an asynchronous copy.
  std::uint32_t copy = kNone;
  std::uint16_t device = 0;
  // Its sub-tasks, which have a context, stand for it.
  bool has_subtasks = false;
  // Left out of task_time: a task that only wraps a mixed kernel.
  bool is_wrapper = false;

  Nanos end() const { return start + duration; }
};

struct Copy {
  // The device's name for the task.
  StringId engine{};
  // The vendor's number, such as 1 for "host to device".
  std::uint16_t direction = 0;
  // Absent if the capture has no record of it, and then the direction means nothing.
  std::optional<std::uint64_t> bytes;
};

// A call into CANN on the host.
struct Call {
  Nanos start = 0;
  Nanos duration = 0;
  StringId name{};
  // What it acts on: an operator's name at node and communication level, a model's id at model level.
  StringId item{};
  std::uint32_t thread = 0;
  // The vendor's number for the layer, such as 20000 for "acl".
  std::uint16_t level = 0;
  // At acl level, the family of the call.
  std::uint16_t family = 0;
  // It ended before the capture began, and counts in no statistic.
  bool is_early = false;

  Nanos end() const { return start + duration; }
};

// A task of a data processing unit beside the NPU, timed by the host.
struct DpuTask {
  Nanos start = 0;
  Nanos duration = 0;
  StringId name{};
  StringId type{};
  std::uint32_t device = 0;
  std::uint32_t thread = 0;
  std::uint32_t stream = 0;
  std::uint32_t task_id = 0;
};

// A training step, or one iteration of a graph model.
struct Step {
  std::uint32_t id = 0;
  std::uint32_t device = 0;
  std::uint32_t model = kNone;
  // On the device.
  Interval span;
  std::optional<Nanos> forward_start;
  std::optional<Nanos> backward_end;
  std::optional<Interval> host_span;
  // A graph model's all-reduce operators.
  std::vector<Interval> reductions;
};

struct Model {
  std::uint32_t id = 0;
  StringId name{};
};

struct FrequencySample {
  Nanos time = 0;
  std::uint32_t device = 0;
  std::uint32_t mhz = 0;
};

struct Framework;

struct Profile {
  std::filesystem::path path;
  std::optional<std::uint32_t> rank;
  // The profiling level. 0 has operators' names and times, but no types or shapes.
  std::optional<int> level;
  std::vector<Device> devices;
  // Whether the chip has sub-tasks, so that contexts and mixed block counts mean something.
  bool has_contexts = true;
  // Only one iteration of one graph model was read.
  bool is_one_iteration = false;
  // Its operators are CUDA kernels. A type is then the torch operator that launched the kernel.
  bool is_gpu = false;
  Settings settings;

  StringPool strings;
  std::vector<OpInfo> op_infos;
  // Both by device, then by start.
  std::vector<Op> ops;
  std::vector<Task> tasks;
  std::vector<Counter> counters;
  // By thread, then by start.
  std::vector<Call> calls;
  std::vector<DpuTask> dpu_tasks;
  // By device, then by start.
  std::vector<Step> steps;
  std::vector<Model> models;
  std::vector<FrequencySample> frequencies;
  std::vector<Collective> collectives;
  std::vector<CollectiveTask> collective_tasks;

  // As the profile states them, even if it lacks the operators. Empty where they must be derived.
  std::vector<StepTime> step_times;
  Communication communication;
  // In order of allocation, with the graph engine's last.
  std::vector<Allocation> allocations;
  // By time.
  std::vector<MemorySample> memory_samples;
  // By thread, then by start, an enclosing event first.
  std::vector<HostEvent> host_events;
  // Empty, or by index in `ops`.
  std::vector<Launch> launches;
  // For profiles that may have no `calls`.
  std::vector<CallTotal> call_totals;

  // Tables that a reader makes whole, because no analysis needs them. One replaces the usual table of its
  // name.
  std::vector<Table> side_tables;
  // The device that api_statistic names instead of "host", as the vendor's does for some chips.
  std::optional<std::uint32_t> call_device;

  Session session;
  std::vector<Copy> copies;
  // A graph's own number for a physical stream.
  std::map<std::uint32_t, std::uint32_t> logical_streams;
  // Like `counters`, for units that their kind of core does not use. Only the vendor's database has these.
  std::vector<Counter> unlisted_counters;

  // Set for a raw capture in torch_npu's folder.
  std::shared_ptr<const Framework> framework;

  // Files of a kind that no reader knows.
  std::vector<std::filesystem::path> unread_files;
  Losses losses;
  // What a user should know that is no loss, such as why there are no operators.
  std::vector<std::string> notes;

  const OpInfo& info(const Op& op) const { return op_infos[op.info]; }
  const Counter* find_counter(std::string_view name) const;
  // The ids of the steps that anything in the profile belongs to, ascending.
  std::vector<std::uint32_t> step_ids() const;
};

}  // namespace npuscope::profile
