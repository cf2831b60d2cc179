#include "api/cluster_files.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/parallel.h"
#include "io/json_writer.h"
#include "io/sqlite.h"
#include "io/table_file.h"
#include "profile/tables/communication_json.h"

namespace npuscope::api {

namespace {

using profile::Cluster;
using profile::ClusterGroup;
using profile::ClusterStepTime;
using profile::CommunicationOp;
using profile::RankSummary;

double to_four_decimals(double ratio) { return std::round(ratio * 1e4) / 1e4; }

// The CSV file and the database have the same columns under different names.
Table step_time_table(const Cluster& cluster, bool is_database) {
  using Row = const ClusterStepTime&;
  const auto named = [&](const char* in_text, const char* in_database) {
    return ColumnInfo{.name = is_database ? in_database : in_text, .missing_text = "NA"};
  };
  const auto time = [](Nanos profile::StepTime::* member) {
    return [member](Row row) { return Duration{row.time.*member}; };
  };
  std::vector<ClusterStepTime> rows = cluster_step_times(cluster);
  const bool has_preparing =
      std::ranges::any_of(rows, [](Row row) { return row.time.preparing.has_value(); });
  TableOf<ClusterStepTime> table("ClusterStepTraceTime", "", std::move(rows));
  table
      .add(named("Step", "step"), [](Row row) { return row.time.step ? std::to_string(*row.time.step) : ""; })
      .add(named("Type", "type"), [](Row row) { return row.is_stage ? "stage" : "rank"; })
      .add(named("Index", "index"),
           [](Row row) { return row.is_stage ? rank_tuple(row.ranks) : std::to_string(row.ranks.front()); })
      .add(named("Computing", "computing"), time(&profile::StepTime::computing))
      .add(named("Communication(Not Overlapped)", "communication_not_overlapped"),
           time(&profile::StepTime::exposed_communication))
      .add(named("Overlapped", "overlapped"), [](Row row) { return Duration{row.overlapped}; })
      .add(named("Communication", "communication"), time(&profile::StepTime::communication))
      .add(named("Free", "free"), time(&profile::StepTime::free))
      .add(named("Stage", "stage"), time(&profile::StepTime::stage))
      .add(named("Bubble", "bubble"), time(&profile::StepTime::receiving))
      .add(named("Communication(Not Overlapped and Exclude Receive)",
                 "communication_not_overlapped_and_exclude_receive"),
           [](Row row) { return Duration{row.exposed_without_receiving}; });
  if (has_preparing || is_database) {
    table.add(named("Preparing", "preparing"),
              [](Row row) { return Duration{row.time.preparing.value_or(0)}; });
  }
  if (!cluster.parallelism && !is_database) return table.table();

  // Megatron numbers ranks by tensor, then context, then data, then pipeline position.
  const profile::Parallelism sizes = cluster.parallelism.value_or(profile::Parallelism());
  const auto index = [](auto of_rank) {
    return [of_rank](Row row) {
      return row.is_stage ? std::nullopt : std::optional<std::uint32_t>(of_rank(row));
    };
  };
  return table
      .add(named("DP Index", "dp_index"),
           index([sizes](Row row) { return row.ranks.front() / sizes.tensor / sizes.context % sizes.data; }))
      .add(named("PP Index", "pp_index"), index([](Row row) { return row.stage.value_or(0); }))
      .add(named("TP Index", "tp_index"),
           index([sizes](Row row) { return row.ranks.front() % sizes.tensor; }))
      .table();
}

struct GroupRow {
  const char* type;
  const ClusterGroup* group;
};

std::vector<GroupRow> group_rows(const Cluster& cluster) {
  std::vector<GroupRow> rows;
  for (const ClusterGroup& group : cluster.groups) {
    if (group.has_collectives) rows.push_back({"collective", &group});
  }
  for (const ClusterGroup& group : cluster.groups) {
    if (group.has_point_to_point) rows.push_back({"p2p", &group});
  }
  return rows;
}

Value groups_json(const std::vector<GroupRow>& rows) {
  std::map<std::string_view, Value::Array> rank_sets;
  Value::Array descriptions;
  for (const auto& [type, group] : rows) {
    rank_sets[type].emplace_back(group->ranks);
    descriptions.emplace_back(Value::Object{{"type", type},
                                            {"rank_set", group->ranks},
                                            {"group_name", std::to_string(group->hash)},
                                            {"group_id", group->id},
                                            {"pg_name", group->role}});
  }
  return Value::Object{{"collective", rank_sets["collective"]},
                       {"p2p", rank_sets["p2p"]},
                       {"comm_group_parallel_info", descriptions}};
}

struct OpRow {
  std::uint32_t rank = 0;
  const CommunicationOp* op = nullptr;
  bool is_total = false;
  const profile::Transfer* transfer = nullptr;
  const profile::Packets* packets = nullptr;
};

TableOf<OpRow> op_table(const char* name, std::vector<OpRow> rows) {
  TableOf<OpRow> table(name, "", std::move(rows));
  return table.add({"step"}, [](const OpRow& row) { return step_key(row.op->step); })
      .add({"rank_id"}, &OpRow::rank)
      .add({"hccl_op_name"}, [](const OpRow& row) { return std::string_view(row.op->name); })
      .add({"group_name"}, [](const OpRow& row) { return std::to_string(row.op->group_hash); });
}

void write_op_tables(const Cluster& cluster, const sqlite::Database& database) {
  static constexpr profile::Packets kNoPackets;
  using Row = const OpRow&;
  const std::vector<profile::RankTotal> totals = totals_of(cluster);
  std::vector<OpRow> ops;
  for (const RankSummary& rank : cluster.ranks) {
    for (const CommunicationOp& op : rank.communication.ops) ops.push_back({rank.rank, &op});
  }
  for (const profile::RankTotal& total : totals) ops.push_back({total.rank->rank, &total.sum, true});
  std::vector<OpRow> sizes;
  for (const OpRow& row : ops) {
    for (const profile::Transfer& transfer : row.op->transfers) {
      if (transfer.packets.empty()) sizes.push_back({row.rank, row.op, row.is_total, &transfer, &kNoPackets});
      for (const profile::Packets& packets : transfer.packets)
        sizes.push_back({row.rank, row.op, row.is_total, &transfer, &packets});
    }
  }
  // The vendor fills the two ratios for totals only.
  const auto ratio = [](double CommunicationOp::* waited) {
    return [waited](Row row) {
      return row.is_total ? to_four_decimals(waiting_ratio(row.op->*waited, *row.op)) : 0;
    };
  };
  database.write(op_table("ClusterCommunicationTime", std::move(ops))
                     .add({"start_timestamp"}, [](Row row) { return Timestamp{row.op->start}; })
                     .add({"elapsed_time"}, [](Row row) { return row.op->elapsed_ms; })
                     .add({"transit_time"}, [](Row row) { return row.op->transit_ms; })
                     .add({"wait_time"}, [](Row row) { return row.op->wait_ms; })
                     .add({"synchronization_time"}, [](Row row) { return row.op->synchronization_ms; })
                     .add({"idle_time"}, [](Row row) { return row.op->idle_ms(); })
                     .add({"synchronization_time_ratio"}, ratio(&CommunicationOp::synchronization_ms))
                     .add({"wait_time_ratio"}, ratio(&CommunicationOp::wait_ms))
                     .table());
  database.write(
      op_table("ClusterCommunicationBandwidth", std::move(sizes))
          .add({"band_type"}, [](Row row) { return std::string_view(row.transfer->transport); })
          .add({"transit_size"}, [](Row row) { return row.transfer->traffic.megabytes; })
          .add({"transit_time"}, [](Row row) { return row.transfer->traffic.ms; })
          .add({"bandwidth"},
               [](Row row) { return to_four_decimals(row.transfer->traffic.gigabytes_per_second()); })
          .add({"large_packet_ratio"},
               [](Row row) { return to_four_decimals(row.transfer->large_packet_ratio); })
          .add({"package_size"}, [](Row row) { return row.packets->megabytes_each; })
          .add({"count"}, [](Row row) { return row.packets->count; })
          .add({"total_duration"}, [](Row row) { return row.packets->ms; })
          .table());
}

Table matrix_table(const Cluster& cluster) {
  struct LinkRow {
    std::string_view entry;
    const profile::GlobalLink* sum;
  };
  std::vector<LinkRow> rows;
  for (const ClusterGroup& group : cluster.groups) {
    for (const auto& [id, step] : group.steps) {
      for (const profile::MatrixEntry& entry : step.matrix) {
        for (const profile::GlobalLink& link : entry.links) rows.push_back({entry.name, &link});
      }
      for (const profile::GlobalLink& link : step.total_links) rows.push_back({profile::kTotalName, &link});
    }
  }
  using Row = const LinkRow&;
  return TableOf<LinkRow>("ClusterCommunicationMatrix", "", std::move(rows))
      .add({"step"}, [](Row row) { return step_key(row.sum->link->step); })
      .add({"hccl_op_name"}, &LinkRow::entry)
      .add({"group_name"}, [](Row row) { return std::to_string(row.sum->link->group_hash); })
      .add({"src_rank"}, [](Row row) { return row.sum->source; })
      .add({"dst_rank"}, [](Row row) { return row.sum->target; })
      .add({"transport_type"}, [](Row row) { return std::string_view(row.sum->link->transport); })
      .add({"op_name"}, [](Row row) { return std::string_view(row.sum->link->op_name); })
      .add({"transit_size"}, [](Row row) { return row.sum->traffic.megabytes; })
      .add({"transit_time"}, [](Row row) { return row.sum->traffic.ms; })
      .add({"bandwidth"}, [](Row row) { return row.sum->traffic.gigabytes_per_second(); })
      .table();
}

void write_job_tables(const Cluster& cluster, const sqlite::Database& database) {
  if (const auto& sizes = cluster.parallelism) {
    const std::string arguments = to_json(Value::Object{{"tensor_model_parallel_size", sizes->tensor},
                                                        {"pipeline_model_parallel_size", sizes->pipeline},
                                                        {"data_parallel_size", sizes->data},
                                                        {"context_parallel_size", sizes->context},
                                                        {"expert_model_parallel_size", sizes->expert},
                                                        {"sequence_parallel", sizes->has_sequence_parallel},
                                                        {"world_size", sizes->world}});
    database.write(Table("ClusterBaseInfo", "", 1)
                       .add({"key"}, [](std::size_t) { return "distributed_args"; })
                       .add({"value"}, [&](std::size_t) { return std::string_view(arguments); }));
  }
  using Host = std::pair<std::string, std::string>;
  std::set<Host> hosts;
  std::vector<const RankSummary*> placed;
  for (const RankSummary& rank : cluster.ranks) {
    if (rank.settings.host_id.empty()) continue;
    hosts.emplace(rank.settings.host_id, rank.settings.host_name);
    placed.push_back(&rank);
  }
  if (placed.empty()) return;
  database.write(TableOf<Host>("HostInfo", "", std::vector(hosts.begin(), hosts.end()))
                     .add({"hostUid"}, &Host::first)
                     .add({"hostName"}, &Host::second)
                     .table());
  database.write(
      TableOf<const RankSummary*>("RankDeviceMap", "", std::move(placed))
          .add({"rankId"}, &RankSummary::rank)
          .add({"deviceId"}, [](const RankSummary* rank) { return rank->settings.device; })
          .add({"hostUid"}, [](const RankSummary* rank) { return rank->settings.host_id; })
          .add({"profilePath"}, [](const RankSummary* rank) { return rank->path.filename().string(); })
          .table());
}

void write_database(const Cluster& cluster, const ClusterOptions& options, bool has_details,
                    OutputSet& outputs) {
  const auto database = sqlite::Database::create(outputs.stage(options.output / "cluster_analysis.db"));
  database.write(step_time_table(cluster, true));
  write_job_tables(cluster, database);
  if (!has_details) return;
  using Row = const GroupRow&;
  database.write(
      TableOf<GroupRow>("CommunicationGroupMapping", "", group_rows(cluster))
          .add({"type"}, &GroupRow::type)
          .add({"rank_set"}, [](Row row) { return fmt::format("({})", fmt::join(row.group->ranks, ",")); })
          .add({"group_name"}, [](Row row) { return std::to_string(row.group->hash); })
          .add({"group_id"}, [](Row row) { return row.group->id; })
          .add({"pg_name"}, [](Row row) { return row.group->role; })
          .table());
  if (options.writes_times) write_op_tables(cluster, database);
  if (options.writes_matrix) database.write(matrix_table(cluster));
}

}  // namespace

std::string rank_tuple(const std::vector<std::uint32_t>& ranks) {
  return fmt::format("({}{})", fmt::join(ranks, ", "), ranks.size() == 1 ? "," : "");
}

std::string step_key(profile::StepId step) { return step ? fmt::format("step{}", *step) : "step"; }

void write_cluster_files(const Cluster& cluster, const ClusterOptions& options, OutputSet& outputs) {
  const std::filesystem::path& folder = options.output;
  // Times alone would be written as operators that neither sent nor waited.
  const bool has_details = std::ranges::any_of(
      cluster.ranks, [](const RankSummary& rank) { return !rank.communication.has_only_times; });
  const bool has_databases = std::ranges::any_of(
      cluster.ranks, [](const RankSummary& rank) { return rank.settings.has_analysis_database; });
  write_csv_file(outputs, folder / "cluster_step_trace_time.csv", step_time_table(cluster, false));
  write_json_file(outputs, folder / "communication_group.json",
                  groups_json(has_details ? group_rows(cluster) : std::vector<GroupRow>()));
  parallel_invoke({
      [&] {
        if (has_databases) write_database(cluster, options, has_details, outputs);
      },
      [&] {
        if (has_details && options.writes_times)
          write_communication_json(cluster, folder / "cluster_communication.json", outputs);
        if (options.writes_matrix)
          write_matrix_json(cluster, folder / "cluster_communication_matrix.json", outputs);
      },
  });
}

}  // namespace npuscope::api
