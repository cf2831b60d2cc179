#include "profile/database/communication_tables.h"

#include <cmath>

#include "io/sqlite_rows.h"

namespace npuscope::profile::database {

namespace {

using sqlite::RowWriter;

constexpr const char* kOwnerColumns = "hccl_op_name TEXT, group_name TEXT, ";
constexpr const char* kStepColumns = ", step TEXT, type TEXT";

double rounded(double figure) { return std::round(figure * 1e4) / 1e4; }

template <class Owner>
std::string step_of(const Owner& owner) {
  return owner.step ? "step" + std::to_string(*owner.step) : "step";
}

template <class Owner>
std::string_view type_of(const Owner& owner) {
  return owner.is_point_to_point ? "p2p" : "collective";
}

}  // namespace

void add_communication_tables(const sqlite::Database& database, const Communication& communication,
                              bool with_steps) {
  const auto columns = [&](const char* own) {
    return kOwnerColumns + (own + std::string(with_steps ? kStepColumns : ""));
  };
  RowWriter times(
      database, "CommAnalyzerTime",
      columns("start_timestamp NUMERIC, elapse_time NUMERIC, transit_time NUMERIC, wait_time NUMERIC, "
              "synchronization_time NUMERIC, idle_time NUMERIC"));
  RowWriter bandwidths(
      database, "CommAnalyzerBandwidth",
      columns("transport_type TEXT, transit_size NUMERIC, transit_time NUMERIC, bandwidth NUMERIC, "
              "large_packet_ratio NUMERIC, package_size NUMERIC, count NUMERIC, total_duration NUMERIC"));
  for (const CommunicationOp& op : communication.ops) {
    const auto add = [&](RowWriter& rows, const auto&... figures) {
      if (with_steps)
        return rows.add(op.name, std::to_string(op.group_hash), figures..., step_of(op), type_of(op));
      rows.add(op.name, std::to_string(op.group_hash), figures...);
    };
    add(times, Timestamp{op.start}, op.elapsed_ms, op.transit_ms, op.wait_ms, op.synchronization_ms,
        op.idle_ms());
    for (const Transfer& transfer : op.transfers) {
      // The sum of all copies has no packets of its own, but has a row.
      static const std::vector<Packets> no_packets(1);
      for (const Packets& packets : transfer.packets.empty() ? no_packets : transfer.packets) {
        add(bandwidths, transfer.transport, transfer.traffic.megabytes, transfer.traffic.ms,
            rounded(transfer.traffic.gigabytes_per_second()), rounded(transfer.large_packet_ratio),
            packets.megabytes_each, packets.count, packets.ms);
      }
    }
  }
  times.finish();
  bandwidths.finish();
}

void add_matrix_table(const sqlite::Database& database, const std::vector<Link>& links, bool with_steps) {
  std::string columns = kOwnerColumns;
  columns +=
      "src_rank TEXT, dst_rank TEXT, transport_type TEXT, transit_size NUMERIC, transit_time NUMERIC, "
      "bandwidth NUMERIC";
  if (with_steps) columns += kStepColumns + std::string(", op_name TEXT");
  RowWriter rows(database, "CommAnalyzerMatrix", columns);
  for (const Link& link : links) {
    const auto add = [&](auto&&... more) {
      rows.add(link.entry, std::to_string(link.group_hash), link.source, link.target, link.transport,
               link.traffic.megabytes, link.traffic.ms, rounded(link.traffic.gigabytes_per_second()),
               std::forward<decltype(more)>(more)...);
    };
    with_steps ? add(step_of(link), type_of(link), link.op_name) : add();
  }
  rows.finish();
}

}  // namespace npuscope::profile::database
