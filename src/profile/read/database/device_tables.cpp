#include <fmt/format.h>

#include <memory>

#include "base/text.h"
#include "profile/read/communication_keys.h"
#include "profile/read/database/main_database.h"
#include "profile/read/finish.h"
#include "profile/read/op_infos.h"

// The tables of what the device ran.
namespace npuscope::profile::database {

namespace {

using sqlite::Statement;

constexpr std::int64_t kNoId = -1;

std::uint32_t number_at(const Statement& row, int column) {
  return to_optional_id(row.integer(column)).value_or(0);
}

// op_summary hides these.
bool is_operator(const Profile& profile, const OpInfo& info) {
  const std::string_view core = profile.strings[info.core];
  if (core == kCommunicationCore) return profile.strings[info.name].ends_with("AivKernel");
  return core != "WRITE_BACK" && core != "INVALID" && core != "HCCL_AI_CPU";
}

struct CounterColumn {
  // Absent if the counter is not wanted.
  std::shared_ptr<std::vector<double>> values;
  double scale = 1;
};

// The name in the CSV files, whose times are microseconds.
std::string column_name(std::string_view name) {
  if (name == "aic_total_time" || name == "total_time") return "aicore_time(us)";
  if (name == "aiv_total_time") return "aiv_time(us)";
  if (name.ends_with("_time")) return fmt::format("{}(us)", name);
  return contains(name, "_bw") && !name.ends_with(')') ? fmt::format("{}(GB/s)", name) : std::string(name);
}

}  // namespace

void MainDatabase::read_tasks() {
  OpInfoIndex index_of(profile_);
  HashMap<std::int64_t, std::uint32_t> infos;
  for (Statement row =
           database_.select("COMPUTE_TASK_INFO",
                            {"globalTaskId", "name", "opType", "taskType", "opState", "hf32Eligible",
                             "blockNum|blockDim", "mixBlockNum|mixBlockDim", "inputShapes", "inputDataTypes",
                             "inputFormats", "outputShapes", "outputDataTypes", "outputFormats"});
       row.step();) {
    const StringId core = intern_core(profile_.strings, profile_.strings[text(row, 3)], "");
    infos[row.integer(0).value_or(kNoId)] = index_of({text(row, 1),
                                                      text(row, 2),
                                                      core,
                                                      text(row, 4),
                                                      text(row, 5),
                                                      number_at(row, 6),
                                                      number_at(row, 7),
                                                      {text(row, 8), text(row, 9), text(row, 10)},
                                                      {text(row, 11), text(row, 12), text(row, 13)}});
  }

  for (Statement row =
           database_.select("TASK", {"startNs", "endNs", "globalTaskId", "deviceId", "taskType", "modelId",
                                     "streamId", "taskId", "contextId", "connectionId"});
       row.step();) {
    const auto time = span(row);
    if (!time) continue;
    const std::int64_t id = row.integer(2).value_or(kNoId);
    const auto info = infos.find(id);
    TaskRuns& runs = runs_by_global_id_[id];
    runs.tasks.push_back(profile_.tasks.size());
    const Task& task =
        profile_.tasks.emplace_back(Task{.start = time->start,
                                         .duration = time->length(),
                                         .type = text(row, 4),
                                         .info = info == infos.end() ? kNone : info->second,
                                         .model = to_id(row.integer(5)),
                                         .stream = number_at(row, 6),
                                         .task_id = number_at(row, 7),
                                         .context = to_id(row.integer(8)),
                                         .device = static_cast<std::uint16_t>(number_at(row, 3))});
    if (task.info == kNone || !is_operator(profile_, profile_.op_infos[task.info])) continue;
    runs.ops.push_back(profile_.ops.size());
    profile_.ops.push_back({task.start, task.duration, task.info, task.device, task.model, task.stream,
                            task.task_id, task.context});
    connections_.push_back(row.integer(9).value_or(kNoId));
  }
}

void MainDatabase::read_collectives(bool with_tasks) {
  OpInfoIndex index_of(profile_);
  const StringId core = profile_.strings.intern(kCommunicationCore);
  auto data_types = enumeration("ENUM_HCCL_DATA_TYPE");
  const std::uint32_t only_device = profile_.tasks.empty() ? 0 : profile_.tasks.front().device;
  HashMap<std::int64_t, std::uint32_t> collective_by_id;
  for (Statement row = database_.select(
           "COMMUNICATION_OP", {"startNs", "endNs", "opName", "opType", "deviceId", "connectionId", "opId",
                                "groupName", "rankSize", "count", "dataType", "algType", "relay", "retry"});
       row.step();) {
    const auto time = span(row);
    if (!time) continue;
    collective_by_id[row.integer(6).value_or(kNoId)] = profile_.collectives.size();
    profile_.collectives.push_back({.op = static_cast<std::uint32_t>(profile_.ops.size()),
                                    .group_size = number_at(row, 8),
                                    .group_hash = parse_group(profile_.strings[text(row, 7)]),
                                    .element_count = static_cast<std::uint64_t>(row.integer(9).value_or(0)),
                                    .group = text(row, 7),
                                    .data_type = data_types[row.integer(10).value_or(kNoId)],
                                    .algorithm = text(row, 11),
                                    .is_relayed = number_at(row, 12) != 0,
                                    .is_retried = number_at(row, 13) != 0});
    profile_.ops.push_back({time->start, time->length(), index_of({text(row, 2), text(row, 3), core}),
                            to_optional_id(row.integer(4)).value_or(only_device)});
    connections_.push_back(row.integer(5).value_or(kNoId));
  }
  if (with_tasks) read_collective_tasks(collective_by_id);
}

void MainDatabase::read_collective_tasks(const HashMap<std::int64_t, std::uint32_t>& collective_by_id) {
  auto links = enumeration("ENUM_HCCL_LINK_TYPE");
  auto transports = enumeration("ENUM_HCCL_TRANSPORT_TYPE");
  auto rdma_kinds = enumeration("ENUM_HCCL_RDMA_TYPE");
  std::vector<std::vector<CollectiveTask>> tasks(profile_.collectives.size());
  for (Statement row =
           database_.select("COMMUNICATION_TASK_INFO",
                            {"opId", "globalTaskId", "size", "taskType", "linkType", "transportType",
                             "rdmaType", "srcRank", "dstRank", "planeId", "isMaster"});
       row.step();) {
    const auto collective = collective_by_id.find(row.integer(0).value_or(kNoId));
    const auto runs = runs_by_global_id_.find(row.integer(1).value_or(kNoId));
    if (collective == collective_by_id.end() || runs == runs_by_global_id_.end()) continue;
    // Of a replayed task's runs, the one nearest to this run of the operator.
    const Op& op = profile_.ops[profile_.collectives[collective->second].op];
    const Task& task = profile_.tasks[std::ranges::min(runs->second.tasks, {}, [&](std::uint32_t run) {
      return std::max(op.start - profile_.tasks[run].start, profile_.tasks[run].start - op.end());
    })];
    tasks[collective->second].push_back({.start = task.start,
                                         .duration = task.duration,
                                         .bytes = static_cast<std::uint64_t>(row.integer(2).value_or(0)),
                                         .name = text(row, 3),
                                         .link = links[row.integer(4).value_or(kNoId)],
                                         .transport = transports[row.integer(5).value_or(kNoId)],
                                         .rdma_kind = rdma_kinds[row.integer(6).value_or(kNoId)],
                                         .local_rank = to_id(row.integer(7)),
                                         .remote_rank = to_id(row.integer(8)),
                                         .plane = number_at(row, 9),
                                         .stream = task.stream,
                                         .task_id = task.task_id,
                                         .context = task.context,
                                         .is_main = row.integer(10).value_or(number_at(row, 9) == 0) != 0});
  }
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    std::ranges::stable_sort(tasks[index], {}, &CollectiveTask::start);
    profile_.collectives[index].first_task = profile_.collective_tasks.size();
    profile_.collectives[index].task_count = tasks[index].size();
    profile_.collective_tasks.insert(profile_.collective_tasks.end(), tasks[index].begin(),
                                     tasks[index].end());
  }
}

void MainDatabase::read_counters(const ReadOptions& options) {
  constexpr double kMicrosecondsInANanosecond = 1e-3;
  const auto add_counter = [&](StringId id) -> CounterColumn {
    const std::string name = column_name(profile_.strings[id]);
    if (!options.wants_counter(name)) return {};
    const auto values = std::make_shared<std::vector<double>>(profile_.ops.size(), std::nan(""));
    profile_.counters.push_back(exported_counter(name, [values](std::size_t op) { return (*values)[op]; }));
    return {values, name.ends_with("(us)") ? kMicrosecondsInANanosecond : 1};
  };
  HashMap<StringId, CounterColumn> columns;
  for (Statement row = database_.select("TASK_PMU_INFO", {"globalTaskId", "name", "value"}); row.step();) {
    const StringId name = text(row, 1);
    if (!columns.contains(name)) columns[name] = add_counter(name);
    const CounterColumn& column = columns[name];
    const auto runs = runs_by_global_id_.find(row.integer(0).value_or(kNoId));
    if (!column.values || runs == runs_by_global_id_.end()) continue;
    // A task's values come in the order of its runs.
    std::vector<double>& values = *column.values;
    const auto& ops = runs->second.ops;
    const auto next =
        std::ranges::partition_point(ops, [&](std::uint32_t op) { return !std::isnan(values[op]); });
    if (next != ops.end()) values[*next] = row.real(2).value_or(0) * column.scale;
  }
}

}  // namespace npuscope::profile::database
