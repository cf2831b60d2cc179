#include "profile/database/task_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/hash_map.h"
#include "profile/analysis/device_work.h"
#include "profile/database/enumerations.h"

namespace npuscope::profile::database {

namespace {

using sqlite::RowWriter;

// The runs of a task share its globalTaskId.
struct TaskKey {
  std::uint32_t device, stream, task_id, batch, context;
  bool operator==(const TaskKey&) const = default;
};

// A counter as the database has it: without a unit in its name, and with times in nanoseconds.
struct PmuColumn {
  const Counter* counter = nullptr;
  std::int64_t name = 0;
  double scale = 1;
};

std::vector<PmuColumn> pmu_columns(const Profile& profile, VendorDatabase& database) {
  constexpr std::pair<std::string_view, double> kUnits[] = {{"(us)", 1e3}, {"(GB/s)", 1}, {"(KB)", 1}};
  const bool has_two_sides = profile.find_counter("aic_total_cycles") != nullptr;
  std::vector<PmuColumn> columns;
  for (const std::vector<Counter>* counters : {&profile.counters, &profile.unlisted_counters}) {
    for (const Counter& counter : *counters) {
      if (counter.name == "cube_utilization(%)" || counter.name == "memory_bound") continue;
      std::string_view name = counter.name;
      double scale = 1;
      for (const auto& [unit, factor] : kUnits) {
        if (!name.ends_with(unit)) continue;
        name.remove_suffix(unit.size());
        scale = factor;
      }
      if (name == "aicore_time") name = has_two_sides ? "aic_total_time" : "total_time";
      if (name == "aiv_time") name = "aiv_total_time";
      columns.push_back({&counter, database.id_of(name), scale});
    }
  }
  return columns;
}

class TaskTables {
 public:
  TaskTables(const Profile& profile, VendorDatabase& database) : profile_(profile), database_(database) {}

  void add_tasks() {
    RowWriter rows = database_.table(
        "TASK",
        "startNs INTEGER, endNs INTEGER, deviceId INTEGER, connectionId INTEGER, globalTaskId INTEGER, "
        "globalPid INTEGER, taskType INTEGER, contextId INTEGER, streamId INTEGER, taskId INTEGER, modelId "
        "INTEGER");
    ids_.reserve(profile_.tasks.size());
    for (const Task& task : profile_.tasks) {
      if (is_scheduler_copy(profile_, task)) continue;
      const auto [id, is_new] = ids_.try_emplace(key_of(task), first_runs_.size());
      if (is_new) first_runs_.push_back(&task);
      rows.add(task.start, task.end(), task.device, connection_id(task.call), id->second,
               profile_.session.process_id, database_.id_of(task.type), task.context, task.stream,
               task.task_id, task.model);
    }
    if (rows.finish() > 0) database_.sql().execute("CREATE INDEX TaskIndex ON TASK (startNs,globalTaskId)");
  }

  void add_descriptions() {
    RowWriter rows = database_.table("COMPUTE_TASK_INFO",
                                     "name INTEGER, globalTaskId INTEGER PRIMARY KEY, blockNum INTEGER, "
                                     "mixBlockNum INTEGER, taskType INTEGER, "
                                     "opType INTEGER, inputFormats INTEGER, inputDataTypes INTEGER, "
                                     "inputShapes INTEGER, outputFormats INTEGER, "
                                     "outputDataTypes INTEGER, outputShapes INTEGER, attrInfo INTEGER, "
                                     "opState INTEGER, hf32Eligible INTEGER, "
                                     "gridDim INTEGER, blockDim INTEGER");
    RowWriter schedulers =
        database_.table("COMMUNICATION_SCHEDULE_TASK_INFO",
                        "name INTEGER, globalTaskId INTEGER PRIMARY KEY, taskType INTEGER, opType INTEGER");
    const auto text = [&](StringId id) { return database_.id_of(id); };
    const std::int64_t no_attributes = database_.id_of("");
    for (std::size_t id = 0; id < first_runs_.size(); ++id) {
      if (first_runs_[id]->info == kNone) continue;
      const OpInfo& info = profile_.op_infos[first_runs_[id]->info];
      const std::string_view name = profile_.strings[info.name];
      if (name.ends_with("AicpuKernel")) {
        schedulers.add(text(info.name), id, text(info.core), text(info.type));
        continue;
      }
      rows.add(text(info.name), id, info.blocks, info.mix_blocks, text(info.core), text(info.type),
               text(info.inputs.formats), text(info.inputs.types), quoted(info.inputs.shapes),
               text(info.outputs.formats), text(info.outputs.types), quoted(info.outputs.shapes),
               info.attributes == StringId::none ? no_attributes : text(info.attributes), text(info.state),
               text(info.hf32), text(StringId::none), text(StringId::none));
    }
    rows.finish();
    schedulers.finish();
  }

  void add_copies() {
    RowWriter rows =
        database_.table("MEMCPY_INFO", "globalTaskId NUMERIC, size NUMERIC, memcpyOperation NUMERIC");
    for (std::size_t id = 0; id < first_runs_.size(); ++id) {
      if (first_runs_[id]->copy == kNone) continue;
      const Copy& copy = profile_.copies[first_runs_[id]->copy];
      if (copy.bytes)
        rows.add(id, *copy.bytes, copy.direction < kCopyDirections.size() ? copy.direction : kOtherDirection);
    }
    rows.finish();
  }

  void add_counters() {
    const std::vector<PmuColumn> columns = pmu_columns(profile_, database_);
    if (columns.empty()) return;
    RowWriter rows = database_.table("TASK_PMU_INFO", "globalTaskId INTEGER, name INTEGER, value NUMERIC");
    auto tasks = profile_.tasks.begin();
    for (std::size_t row = 0; row < profile_.ops.size(); ++row) {
      const Task* task = find_task(profile_.ops[row], tasks);
      if (task == nullptr) continue;
      const std::uint32_t id = ids_.at(key_of(*task));
      for (const PmuColumn& column : columns) {
        const double value = column.counter->value(row);
        if (!std::isnan(value)) rows.add(id, column.name, value * column.scale);
      }
    }
    rows.finish();
  }

  void add_collectives() {
    RowWriter rows = database_.table(
        "COMMUNICATION_OP",
        "opName INTEGER, startNs INTEGER, endNs INTEGER, connectionId INTEGER, groupName INTEGER, "
        "opId INTEGER PRIMARY KEY, relay INTEGER, retry INTEGER, dataType INTEGER, algType INTEGER, count "
        "NUMERIC, "
        "opType INTEGER, deviceId INTEGER, rankSize INTEGER");
    std::int64_t id = 0;
    for (const Collective& collective : profile_.collectives) {
      const Op& op = profile_.ops[collective.op];
      rows.add(database_.id_of(profile_.info(op).name), op.start, op.end(), connection_id(op.call),
               database_.id_of(collective.group), id++, collective.is_relayed, collective.is_retried,
               enumerations().data_types.number_of(profile_.strings[collective.data_type]),
               database_.id_of(collective.algorithm), collective.element_count,
               database_.id_of(profile_.info(op).type), op.device, collective.group_size);
    }
    rows.finish();
  }

  void add_collective_tasks() {
    RowWriter rows = database_.table("COMMUNICATION_TASK_INFO",
                                     "name INTEGER, globalTaskId INTEGER, taskType INTEGER, planeId INTEGER, "
                                     "groupName INTEGER, notifyId INTEGER, "
                                     "rdmaType INTEGER, srcRank INTEGER, dstRank INTEGER, transportType "
                                     "INTEGER, size INTEGER, dataType INTEGER, "
                                     "linkType INTEGER, opId INTEGER, isMaster INTEGER, bandwidth NUMERIC");
    constexpr double kBytesInAGigabyte = 1e9;
    const std::vector<double> bandwidths = transfer_bandwidths(profile_);
    const Enumerations& numbers = enumerations();
    const StringPool& strings = profile_.strings;
    for (std::size_t op_id = 0; op_id < profile_.collectives.size(); ++op_id) {
      const Collective& collective = profile_.collectives[op_id];
      const Op& op = profile_.ops[collective.op];
      std::size_t row = collective.first_task;
      for (const CollectiveTask& task : tasks_of(profile_, collective)) {
        const auto id =
            ids_.try_emplace({op.device, task.stream, task.task_id, task.batch, task.context}, ids_.size());
        rows.add(database_.id_of(profile_.info(op).name), id.first->second, database_.id_of(task.name),
                 static_cast<std::int32_t>(task.plane), database_.id_of(collective.group), task.notify_id,
                 numbers.rdma_kinds.number_of(strings[task.rdma_kind]), task.local_rank, task.remote_rank,
                 numbers.transports.number_of(strings[task.transport]), task.bytes,
                 numbers.data_types.number_of(strings[task.data_type]),
                 numbers.links.number_of(strings[task.link]), op_id, task.is_main,
                 bandwidths[row++] * kBytesInAGigabyte);
      }
    }
    if (rows.finish() == 0) return;
    database_.sql().execute("CREATE INDEX CommunicationTaskIndex ON COMMUNICATION_TASK_INFO (globalTaskId)");
  }

  void add_dpu_tasks() {
    RowWriter rows = database_.table(
        "DPU_TASK",
        "dpuDeviceId INTEGER, globalTid NUMERIC, startNs NUMERIC, endNs NUMERIC, globalTaskId NUMERIC, "
        "streamId NUMERIC, taskId NUMERIC, opName NUMERIC, args NUMERIC");
    std::size_t id = ids_.size();
    for (const DpuTask& task : profile_.dpu_tasks) {
      const std::string arguments =
          fmt::format(R"(["Thread Id",{},"Physic Stream Id",{},"Task Id",{},"Task Type","{}"])", task.thread,
                      task.stream, task.task_id, profile_.strings[task.type]);
      rows.add(task.device, task.thread, task.start, task.start + task.duration, id++, task.stream,
               task.task_id, database_.id_of(task.name), database_.id_of(arguments));
    }
    rows.finish();
  }

 private:
  static TaskKey key_of(const Task& task) {
    return {task.device, task.stream, task.task_id, task.batch, task.context};
  }

  // Operators and tasks are in the same order, so `next` only moves on.
  const Task* find_task(const Op& op, std::vector<Task>::const_iterator& next) const {
    const auto place = [](const auto& row) { return std::pair<std::uint32_t, Nanos>(row.device, row.start); };
    while (next != profile_.tasks.end() && place(*next) < place(op)) ++next;
    for (auto task = next; task != profile_.tasks.end() && place(*task) == place(op); ++task) {
      if (task->info != kNone && task->stream == op.stream && task->task_id == op.task_id &&
          task->context == op.context)
        return &*task;
    }
    return nullptr;
  }

  // Shapes keep a pair of quotes, as in the CSV files.
  std::int64_t quoted(StringId shapes) {
    if (shapes == StringId::none) return database_.id_of(shapes);
    const auto [entry, is_new] = quoted_ids_.try_emplace(shapes);
    if (is_new) entry.value() = database_.id_of(fmt::format("\"{}\"", profile_.strings[shapes]));
    return entry->second;
  }

  const Profile& profile_;
  VendorDatabase& database_;
  HashMap<TaskKey, std::uint32_t> ids_;
  // By globalTaskId.
  std::vector<const Task*> first_runs_;
  HashMap<StringId, std::int64_t> quoted_ids_;
};

}  // namespace

void add_task_tables(const Profile& profile, VendorDatabase& database) {
  TaskTables tables(profile, database);
  tables.add_tasks();
  tables.add_descriptions();
  tables.add_copies();
  tables.add_counters();
  tables.add_collectives();
  tables.add_collective_tasks();
  tables.add_dpu_tasks();
}

}  // namespace npuscope::profile::database
