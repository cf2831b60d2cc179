#include "profile/read/database/analysis_database.h"

#include "base/hash_map.h"
#include "io/sqlite.h"
#include "profile/read/communication_keys.h"
#include "profile/read/finish.h"

namespace npuscope::profile::database {

namespace {

using sqlite::Database;
using sqlite::Statement;

double amount_at(const Statement& row, int column) { return possible_amount(row.real(column).value_or(0)); }

// Of a cell in microseconds.
std::optional<Nanos> time_at(const Statement& row, int column, Nanos limit) {
  const auto us = row.real(column);
  if (!us || !(std::abs(*us) <= to_us(limit))) return std::nullopt;
  const double whole = std::floor(*us);
  return std::llround(whole) * 1000 + std::llround((*us - whole) * 1000);
}

std::vector<StepTime> read_step_times(const Database& database) {
  std::vector<StepTime> times;
  for (Statement row = database.select(
           "StepTraceTime", {"step", "deviceId", "computing", "communication", "communication_not_overlapped",
                             "free", "bubble", "stage", "preparing"});
       row.step();) {
    const auto duration = [&](int column) { return time_at(row, column, kLongestDuration).value_or(0); };
    times.push_back({to_optional_id(row.integer(0)), to_optional_id(row.integer(1)).value_or(0), duration(2),
                     duration(3), duration(4), duration(5), duration(6), duration(7),
                     time_at(row, 8, kLongestDuration)});
  }
  return times;
}

// Of a row that starts with an operator's name, its group and its step.
std::string op_key(const Statement& row) {
  return std::string(row.text(0)).append("@").append(row.text(1)).append("@").append(row.text(2));
}

bool is_total(const Statement& row) { return row.text(0).starts_with("Total"); }

std::vector<CommunicationOp> read_ops(const Database& database) {
  std::vector<CommunicationOp> ops;
  HashMap<std::string, std::size_t> by_key;
  for (Statement row = database.select(
           "CommAnalyzerTime", {"hccl_op_name", "group_name", "step", "start_timestamp", "elapse_time",
                                "transit_time", "wait_time", "synchronization_time"});
       row.step();) {
    if (is_total(row)) continue;
    by_key[op_key(row)] = ops.size();
    ops.push_back({std::string(row.text(0)), parse_group(row.text(1)), parse_step(row.text(2)),
                   is_point_to_point(row.text(0)), time_at(row, 3, kLatestTime).value_or(0),
                   amount_at(row, 4), amount_at(row, 5), amount_at(row, 6), amount_at(row, 7)});
  }
  // There is a row for each size of packet, and each repeats the figures of the whole transfer.
  for (Statement row =
           database.select("CommAnalyzerBandwidth",
                           {"hccl_op_name", "group_name", "step", "transport_type", "transit_size",
                            "transit_time", "large_packet_ratio", "package_size", "count", "total_duration"});
       row.step();) {
    const auto op = by_key.find(op_key(row));
    if (op == by_key.end()) continue;
    Transfer& transfer = ops[op->second].transfer_by(row.text(3));
    transfer.traffic = {amount_at(row, 4), amount_at(row, 5)};
    transfer.large_packet_ratio = amount_at(row, 6);
    const std::uint32_t count = to_optional_id(row.integer(8)).value_or(0);
    if (count > 0) transfer.packets.push_back({amount_at(row, 7), count, amount_at(row, 9)});
  }
  return ops;
}

std::vector<Link> read_links(const Database& database) {
  std::vector<Link> links;
  for (Statement row = database.select("CommAnalyzerMatrix",
                                       {"hccl_op_name", "op_name", "transport_type", "group_name", "step",
                                        "src_rank", "dst_rank", "transit_size", "transit_time"});
       row.step();) {
    if (is_total(row)) continue;
    links.push_back({std::string(row.text(0)),
                     std::string(row.text(1)),
                     std::string(row.text(2)),
                     parse_group(row.text(3)),
                     parse_step(row.text(4)),
                     is_point_to_point(row.text(0)),
                     to_id(row.integer(5)),
                     to_id(row.integer(6)),
                     {amount_at(row, 7), amount_at(row, 8)}});
  }
  return links;
}

}  // namespace

void read_analysis_database(const std::filesystem::path& path, const ReadOptions& options, Profile& profile) {
  Communication& communication = profile.communication;
  const bool lacks_ops = options.communication && communication.ops.empty();
  const bool lacks_links = options.communication && communication.links.empty();
  if (!profile.step_times.empty() && !lacks_ops && !lacks_links) return;
  const Database database = Database::open_to_read(path);
  if (profile.step_times.empty()) profile.step_times = read_step_times(database);
  if (lacks_ops) communication.ops = read_ops(database);
  if (lacks_links) communication.links = read_links(database);
}

}  // namespace npuscope::profile::database
