#include "profile/read/capture/task_queue_table.h"

#include <algorithm>
#include <map>

#include "base/large_vector.h"

namespace npuscope::profile::capture {

namespace {

struct Row {
  std::uint32_t device = 0;
  std::uint32_t stream = 0;
  std::uint32_t task_id = 0;
  std::string type;
  std::optional<std::string> api;
  std::optional<std::string> op_name;
  std::int64_t count = 0;
  Nanos running = 0;
  Nanos waiting = 0;
  Nanos pending = 0;
  Nanos shortest = std::numeric_limits<Nanos>::max();
  Nanos longest = 0;
  double percent = 0;

  void add_run(Nanos duration) {
    ++count;
    running += duration;
    shortest = std::min(shortest, duration);
    longest = std::max(longest, duration);
  }
};

using Key = std::tuple<std::uint32_t, std::uint32_t, std::uint32_t, bool>;

std::string type_name(std::uint16_t type) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"kernel AI core", "kernel AI cpu", "event record", "stream wait event", "fusion issue", "memory copy",
       "maintenance", "create stream", "kernel data dump", "event notify", "pctrace enable", "create L2 addr",
       "model maintaince", "model execute", "notify wait", "notify record"});
  return type < kNames.size() ? std::string(kNames[type]) + " task" : "unknown " + std::to_string(type);
}

void add_device(const DeviceLog& device, Interval window, std::map<Key, Row>& rows) {
  const std::uint32_t id = *device.side->device;
  std::vector<TaskState> states = device.scheduler.task_states;
  sort_nearly_sorted(std::span(states), &TaskState::time);
  // When each task last entered each state.
  std::map<Key, std::array<std::optional<Nanos>, TaskState::kPending + 1>> entered;
  for (const TaskState& entry : states) {
    const Key key{id, entry.stream, entry.task_id, false};
    auto& times = entered[key];
    if (entry.state < times.size()) times[entry.state] = entry.time;
    if (entry.state != TaskState::kComplete) continue;
    if (entry.time >= window.start && entry.time <= window.end) {
      Row& row = rows.try_emplace(key, Row{id, entry.stream, entry.task_id, type_name(entry.type), ""})
                     .first->second;
      const Nanos started = times[TaskState::kRunning].value_or(entry.time);
      row.add_run(entry.time - started);
      row.waiting += started - times[TaskState::kWaiting].value_or(started);
      row.pending += entry.time - times[TaskState::kPending].value_or(entry.time);
    }
    times = {};
  }
  for (const DeviceTask& copy : device.copies) {
    if (copy.end < window.start || copy.end > window.end) continue;
    rows.try_emplace({id, copy.stream, copy.task_id, true},
                     Row{id, copy.stream, copy.task_id, "other", "MemcopyAsync"})
        .first->second.add_run(copy.end - copy.start);
  }
}

std::vector<Row> make_rows(const std::vector<DeviceLog>& devices, const Profile& profile) {
  Interval window{0, std::numeric_limits<Nanos>::max()};
  if (profile.is_one_iteration && !profile.tasks.empty())
    window = {profile.tasks.front().start, profile.tasks.back().end()};
  std::map<Key, Row> by_task;
  for (const DeviceLog& device : devices) add_device(device, window, by_task);
  for (const Op& op : profile.ops) {
    const auto row = by_task.find({op.device, op.stream, op.task_id, false});
    if (row != by_task.end() && !row->second.op_name)
      row->second.op_name = profile.strings[profile.info(op).name];
  }
  std::map<std::uint32_t, Nanos> totals;
  for (const auto& [key, row] : by_task) totals[row.device] += row.running;
  std::vector<Row> rows;
  for (auto& [key, row] : by_task) {
    row.percent = row.running == 0 ? 0 : 100 * to_us(row.running) / to_us(totals[row.device]);
    rows.push_back(std::move(row));
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return std::pair(row.device, -row.running); });
  return rows;
}

}  // namespace

Table task_queue_table(const std::vector<DeviceLog>& devices, const Profile& profile) {
  const auto duration = [](Nanos Row::* member) {
    return [member](const Row& row) { return Duration{row.*member}; };
  };
  return TableOf<Row>("task_time", "Each task's time over all its runs", make_rows(devices, profile))
      .add({"Device_id", "The device"}, &Row::device)
      .add({"Time(%)", "Its share of the device's running time", "%", 6}, &Row::percent)
      .add({"Time(us)", "The time that it ran"}, duration(&Row::running))
      .add({"Count", "Its runs"}, &Row::count)
      .add({"Avg(us)", "The mean run"}, [](const Row& row) { return Duration{row.running / row.count}; })
      .add({"Min(us)", "The shortest run"}, duration(&Row::shortest))
      .add({"Max(us)", "The longest run"}, duration(&Row::longest))
      .add({"Waiting(us)", "The time in the queue"}, duration(&Row::waiting))
      .add({"Running(us)", "The time that it ran"}, duration(&Row::running))
      .add({"Pending(us)", "The time that it was blocked"}, duration(&Row::pending))
      .add({"Type", "The kind of task"}, &Row::type)
      .add({"API", "The call behind a copy"}, &Row::api)
      .add({"Task ID", "Its id on the stream"}, &Row::task_id)
      .add({"Op Name", "Its operator"}, &Row::op_name)
      .add({"Stream ID", "Its stream"}, &Row::stream)
      .table();
}

}  // namespace npuscope::profile::capture
