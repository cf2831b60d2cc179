#include "profile/tables/tables.h"

namespace npuscope::profile {

Table task_time(const SharedProfile& shared) {
  const Profile& profile = *shared;
  std::vector<const Task*> shown;
  shown.reserve(profile.tasks.size());
  for (const Task& task : profile.tasks) {
    if (!task.is_wrapper) shown.push_back(&task);
  }
  const auto type = [&profile](const Task* task) {
    const StringId core = task->info == kNone ? StringId::none : profile.op_infos[task->info].core;
    return profile.strings.get(core == StringId::none ? task->type : core);
  };
  return TableOf<const Task*>("task_time", "Every task that a device ran, kernel or not", std::move(shown))
      .add({"Device_id", "The device"}, &Task::device)
      .add({"kernel_name", "The compiled kernel"},
           [&profile](const Task* task) { return profile.strings.get(task->kernel_name); })
      .add({"kernel_type", "The kind of core, or of task"}, type)
      .add({"stream_id", "The stream"}, &Task::stream)
      .add({"task_id", "The task's id on its stream"}, &Task::task_id)
      .add({"task_time(us)", "How long it ran"}, [](const Task* task) { return Duration{task->duration}; })
      .add({"task_start(us)", "When it started, since the Unix epoch"},
           [](const Task* task) { return Timestamp{task->start}; })
      .add({"task_stop(us)", "When it ended"}, [](const Task* task) { return Timestamp{task->end()}; })
      .table()
      .keep(shared);
}

}  // namespace npuscope::profile
