#include "profile/read/capture/rows.h"

#include <algorithm>

#include "base/hash_map.h"
#include "base/large_vector.h"
#include "base/parallel.h"
#include "profile/read/capture/enumerations.h"

namespace npuscope::profile::capture {

namespace {

std::string_view task_type_name(const Chip& chip, std::uint16_t type) {
  if (type == kUnnamedTaskType) return "Other";
  return type < chip.task_types.size() && !chip.task_types[type].empty() ? chip.task_types[type] : "UNKNOWN";
}

// The device's own names for the types of its tasks and sub-tasks.
class DeviceTypes {
 public:
  DeviceTypes(const Chip& chip, StringPool& strings) : chip_(chip), strings_(strings) {}

  StringId of(const DeviceTask& task) {
    const bool is_subtask = task.context != kNone;
    StringId& name = names_[task.type << 1 | (is_subtask ? 1 : 0)];
    if (name == StringId::none) {
      name = is_subtask ? strings_.intern(subtask_type_name(task.type))
                        : strings_.intern(task_type_name(chip_, task.type));
    }
    return name;
  }

 private:
  const Chip& chip_;
  StringPool& strings_;
  HashMap<std::uint32_t, StringId> names_;
};

// Whether the launch describes this task or sub-task as an operator.
bool is_described(const DeviceTask& task, const HostTask& launch, const HostRecords& records) {
  return launch.info != kNone && launch.contexts.covers(task.context, records.context_ids);
}

// The pieces of a collective and the cache's housekeeping are no operators to a user.
bool is_operator(const OpInfo& info, const StringPool& strings) {
  const std::string_view core = strings[info.core];
  if (core == kCommunicationCore) return strings[info.name].ends_with("AivKernel");
  return core != "WRITE_BACK" && core != "INVALID" && core != "HCCL_AI_CPU";
}

// Where a task's first sub-task has context 0, as in a mixed kernel, task_time shows only that one.
void mark_wrappers(std::span<Task> tasks) {
  struct Key {
    std::uint32_t stream;
    std::uint32_t task_id;
    std::uint32_t batch;
    bool operator==(const Key&) const = default;
  };
  HashMap<Key, std::uint32_t> first_contexts;
  for (const Task& task : tasks) {
    if (task.context != kNone)
      first_contexts.try_emplace({task.stream, task.task_id, task.batch}, task.context);
  }
  if (first_contexts.empty()) return;
  parallel_ranges(tasks.size(), 1 << 16, [&](std::size_t begin, std::size_t end) {
    for (Task& task : tasks.subspan(begin, end - begin)) {
      const auto found = first_contexts.find({task.stream, task.task_id, task.batch});
      if (found == first_contexts.end()) continue;
      task.has_subtasks = task.context == kNone;
      task.is_wrapper = found->second == 0 && task.context != 0;
    }
  });
}

void add_copies(const DeviceLog& device, Profile& profile) {
  for (const DeviceTask& copy : device.copies) {
    if (copy.end < device.side->collection_begin) continue;
    profile.tasks.push_back({.start = copy.start,
                             .duration = copy.end - copy.start,
                             .kernel_name = profile.strings.intern("MemcopyAsync"),
                             .type = profile.strings.intern("other"),
                             .stream = copy.stream,
                             .task_id = copy.task_id,
                             .device = static_cast<std::uint16_t>(*device.side->device)});
  }
}

void add_tasks(const DeviceLog& device, const HostTasks& host, const HostRecords& records, Profile& profile) {
  DeviceTypes device_types(*device.side->chip, profile.strings);
  const StringId ffts_plus = profile.strings.intern("FFTS_PLUS");
  const std::size_t first = profile.tasks.size();
  // The launch of a mixed kernel without a node call is that of its sub-task, not of the task around it.
  std::vector<std::pair<std::size_t, StringId>> bare_parents;
  for (const DeviceTask& run : device.tasks) {
    if (run.end < device.side->collection_begin) continue;
    Task task{.start = run.start,
              .duration = run.end - run.start,
              .stream = run.stream,
              .task_id = run.task_id,
              .batch = run.batch,
              .context = run.context,
              .device = static_cast<std::uint16_t>(*device.side->device)};
    const HostTask* launch = run.host == kNone ? nullptr : &host.tasks[run.host];
    if (launch != nullptr &&
        (run.context == kNone || launch->contexts.covers(run.context, records.context_ids))) {
      task.kernel_name = launch->kernel_name;
      task.type = launch->type;
      task.model = launch->model;
      task.call = launch->call;
      task.copy = launch->copy;
      if (task.copy != kNone) profile.copies[task.copy].engine = device_types.of(run);
      if (is_described(run, *launch, records)) task.info = launch->info;
      if (run.context == kNone && launch->info != kNone && launch->contexts.count > 0 &&
          !launch->contexts.is_listed)
        bare_parents.emplace_back(profile.tasks.size(), device_types.of(run));
    }
    if (task.type == StringId::none || task.type == ffts_plus) task.type = device_types.of(run);
    profile.tasks.push_back(task);
  }
  mark_wrappers(std::span(profile.tasks).subspan(first));
  for (const auto& [row, type] : bare_parents) {
    Task& task = profile.tasks[row];
    if (!task.has_subtasks) continue;
    task.type = type;
    task.model = task.call = kNone;
  }
  const std::size_t first_copy = profile.tasks.size();
  add_copies(device, profile);
  std::ranges::inplace_merge(profile.tasks.begin() + first, profile.tasks.begin() + first_copy,
                             profile.tasks.end(), {}, &Task::start);
}

void add_ops(const DeviceLog& device, const HostTasks& host, const HostRecords& records,
             const std::vector<char>& shown, std::vector<Op>& ops) {
  for (const DeviceTask& run : device.tasks) {
    if (run.host == kNone || run.end < device.side->collection_begin) continue;
    const HostTask& launch = host.tasks[run.host];
    if (!is_described(run, launch, records) || shown[launch.info] == 0) continue;
    ops.push_back({.start = run.start,
                   .duration = run.end - run.start,
                   .info = launch.info,
                   .device = *device.side->device,
                   .model = launch.op_model,
                   .stream = run.stream,
                   .task_id = run.task_id,
                   .context = run.context,
                   .call = launch.call});
  }
}

}  // namespace

void add_tasks_and_ops(const DeviceLog& device, const HostTasks& host, const HostRecords& records,
                       Profile& profile) {
  std::vector<char> shown;
  shown.reserve(profile.op_infos.size());
  for (const OpInfo& info : profile.op_infos) shown.push_back(is_operator(info, profile.strings));
  parallel_invoke({[&] { add_tasks(device, host, records, profile); },
                   [&] { add_ops(device, host, records, shown, profile.ops); }});
}

UnlaunchedKernels count_unlaunched_kernels(const DeviceLog& device) {
  UnlaunchedKernels kernels;
  std::vector<bool> has_launch(kUnknownStream + 1);
  for (const DeviceTask& task : device.tasks) {
    if (task.host != kNone) {
      has_launch[task.stream] = true;
    } else if (task.context == kNone && task.end >= device.side->collection_begin) {
      const std::string_view type = task_type_name(*device.side->chip, task.type);
      if (type.starts_with("AI")) ++(has_launch[task.stream] ? kernels.later : kernels.early);
    }
  }
  return kernels;
}

}  // namespace npuscope::profile::capture
