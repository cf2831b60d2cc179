#include "profile/tables/tables.h"

namespace npuscope::profile {

Table dpu_task(const SharedProfile& shared) {
  const auto text = [&strings = shared->strings](StringId DpuTask::* field) {
    return [&strings, field](const DpuTask& task) { return strings.get(task.*field); };
  };
  return TableOf<DpuTask>("dpu_task", "Every task of a data processing unit", {shared, &shared->dpu_tasks})
      .add({"Device_id", "The DPU"}, &DpuTask::device)
      .add({"Thread ID", "The host thread that launched it"}, &DpuTask::thread)
      .add({"Stream ID", "The stream"}, &DpuTask::stream)
      .add({"Task ID", "The task's id"}, &DpuTask::task_id)
      .add({"Op Name", "Its kernel"}, text(&DpuTask::name))
      .add({"Task Type", "AI_CPU, or UNKNOWN for any other"}, text(&DpuTask::type))
      .add({"Task Start Time(us)", "When it started, since the Unix epoch"},
           [](const DpuTask& task) { return Timestamp{task.start}; })
      .add({"Task Duration(us)", "How long it ran"},
           [](const DpuTask& task) { return Duration{task.duration}; })
      .table();
}

}  // namespace npuscope::profile
