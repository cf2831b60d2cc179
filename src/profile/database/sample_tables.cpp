#include "profile/database/sample_tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/byte_units.h"
#include "base/text.h"
#include "profile/database/enumerations.h"

namespace npuscope::profile::database {

namespace {

using Convert = std::function<Cell(const Cell&)>;

Cell as_it_is(const Cell& cell) {
  const auto* time = std::get_if<Timestamp>(&cell);
  return time == nullptr ? cell : time->ns;
}

// To whole bytes or nanoseconds.
Convert times(double factor) {
  return [factor](const Cell& cell) {
    const auto* real = std::get_if<double>(&cell);
    return real == nullptr ? cell : std::round(*real * factor);
  };
}

template <class Number>
Convert from_text(Number number_of) {
  return [number_of](const Cell& cell) {
    const auto* text = std::get_if<std::string_view>(&cell);
    return Cell(std::int64_t{number_of(text == nullptr ? "" : *text)});
  };
}

struct Mapping {
  std::string definition;
  // The side table's column.
  std::string source;
  Convert convert = as_it_is;
};

void add_rows(const Table& table, const std::vector<Mapping>& mappings, sqlite::RowWriter& rows) {
  const std::vector<Column>& columns = table.columns();
  std::vector<std::size_t> sources;
  sources.reserve(mappings.size());
  for (const Mapping& mapping : mappings)
    sources.push_back(std::ranges::find(columns, mapping.source, &Column::name) - columns.begin());
  table.for_rows(0, table.row_count(), [&](std::size_t, Table::RowCells cells) {
    // A row may be added cell by cell.
    for (std::size_t index = 0; index < sources.size(); ++index)
      rows.add(mappings[index].convert(sources[index] < columns.size() ? cells[sources[index]] : Cell()));
  });
}

void add_table(const Profile& profile, const VendorDatabase& database, std::string_view name,
               std::initializer_list<std::string_view> side_tables, const std::vector<Mapping>& mappings) {
  std::vector<std::string_view> definitions(mappings.size());
  std::ranges::transform(mappings, definitions.begin(), &Mapping::definition);
  sqlite::RowWriter rows = database.table(name, fmt::format("{}", fmt::join(definitions, ", ")));
  for (const Table& table : profile.side_tables) {
    if (std::ranges::count(side_tables, table.name()) > 0) add_rows(table, mappings, rows);
  }
  rows.finish();
}

Convert to_text_id(VendorDatabase& database) {
  return from_text([&](std::string_view text) { return database.id_of(text); });
}

Convert to_global_thread(const Profile& profile) {
  return [&](const Cell& thread) {
    return global_thread_id(profile.session.process_id, std::get<std::int64_t>(thread));
  };
}

Mapping device() { return {"deviceId INTEGER", "Device_id"}; }
Mapping timestamp() { return {"timestampNs INTEGER", "Timestamp(us)"}; }

std::vector<Mapping> pcie_columns() {
  constexpr std::pair<const char*, std::string_view> kMeasures[] = {
      {"txPost", "Tx_p"}, {"txNonpost", "Tx_np"}, {"txCpl", "Tx_cpl"}, {"txNonpostLatency", "Tx_latency"},
      {"rxPost", "Rx_p"}, {"rxNonpost", "Rx_np"}, {"rxCpl", "Rx_cpl"}};
  std::vector<Mapping> columns = {device(), timestamp()};
  for (const auto& [name, source] : kMeasures) {
    const bool is_latency = source.ends_with("latency");
    for (const char* statistic : {"Min", "Max", "Avg"}) {
      columns.push_back({fmt::format("{}{} NUMERIC", name, statistic),
                         fmt::format("{}_{}({})", source, to_lower(statistic), is_latency ? "us" : "MB/s"),
                         times(is_latency ? 1e3 : kMebibyte)});
    }
  }
  return columns;
}

std::vector<Mapping> network_columns() {
  std::vector<Mapping> columns = {
      device(), timestamp(), {"bandwidth INTEGER", "Bandwidth(MB/s)", times(kMebibyte)}};
  for (const std::string way : {"Rx", "Tx"}) {
    columns.push_back({to_lower(way) + "PacketRate NUMERIC", way + "(packets/s)"});
    columns.push_back({to_lower(way) + "ByteRate NUMERIC", way + "(MB/s)", times(kMebibyte)});
    for (const char* count : {"Packets", "Bytes", "Errors", "Dropped"})
      columns.push_back({to_lower(way) + count + " INTEGER", way + ' ' + count});
  }
  columns.push_back({"funcId INTEGER", "funcId"});
  return columns;
}

std::vector<Mapping> mark_columns(const Profile& profile, VendorDatabase& database) {
  const Convert text_id = to_text_id(database);
  const Convert or_none = [](const Cell& cell) {
    return std::holds_alternative<Missing>(cell) ? std::int64_t{kNone} : cell;
  };
  const Convert global_id = to_global_thread(profile);
  return {{"startNs INTEGER", "Start_time(us)"},
          {"endNs INTEGER", "End_time(us)"},
          {"eventType INTEGER", "event_type",
           from_text([](std::string_view kind) { return enumerations().mark_kinds.number_of(kind); })},
          {"rangeId INTEGER", "", or_none},
          {"category INTEGER", "category", or_none},
          {"message INTEGER", "message", text_id},
          {"globalTid INTEGER", "tid", global_id},
          {"endGlobalTid INTEGER", "tid", global_id},
          {"domainId INTEGER", "domain", text_id},
          {"connectionId INTEGER", "", or_none}};
}

std::vector<Mapping> memory_event_columns(const Profile& profile, VendorDatabase& database) {
  return {{"operatorName INTEGER", "Name", to_text_id(database)},
          {"addr INTEGER", "Address"},
          {"type INTEGER", "Action", to_text_id(database)},
          {"size INTEGER", "Size(B)"},
          timestamp(),
          {"globalTid INTEGER", "tid", to_global_thread(profile)},
          {"totalAllocate NUMERIC", "Total Allocated(B)"},
          {"totalReserve NUMERIC", "Total Reserved(B)"},
          {"component INTEGER", "", [&](const Cell&) { return database.id_of("GE"); }},
          device()};
}

void add_core_tables(const Profile& profile, VendorDatabase& database) {
  const Mapping core = {"coreId INTEGER", "Core ID"};
  const Mapping kind = {"coreType INTEGER", "Core Type", to_text_id(database)};
  add_table(profile, database, "SAMPLE_PMU_TIMELINE", {"ai_core_samples", "ai_vector_core_samples"},
            {device(),
             timestamp(),
             {"totalCycle INTEGER", "Cycles"},
             {"usage NUMERIC", "Utilization(%)"},
             {"freq NUMERIC", "Frequency(MHz)"},
             core,
             kind});
  add_table(
      profile, database, "SAMPLE_PMU_SUMMARY", {"core_metrics"},
      {device(), {"metric INTEGER", "Metric", to_text_id(database)}, {"value NUMERIC", "Value"}, core, kind});
}

}  // namespace

void add_sample_tables(const Profile& profile, VendorDatabase& database) {
  const auto add = [&](std::string_view name, std::string_view side_table,
                       const std::vector<Mapping>& columns) {
    add_table(profile, database, name, {side_table}, columns);
  };
  add("NPU_MEM", "npu_mem",
      {{"type INTEGER", "event",
        from_text([&](std::string_view owner) { return database.id_of(to_lower(owner)); })},
       {"ddr NUMERIC", "ddr(KB)", times(kKibibyte)},
       {"hbm NUMERIC", "hbm(KB)", times(kKibibyte)},
       {"timestampNs INTEGER", "timestamp(us)"},
       device()});
  const auto module_id = [](std::string_view name) {
    return parse_number<std::int64_t>(name).value_or(enumerations().modules.number_of(name));
  };
  add("NPU_MODULE_MEM", "npu_module_mem",
      {{"moduleId INTEGER", "Component", from_text(module_id)},
       timestamp(),
       {"totalReserved NUMERIC", "Total Reserved(KB)", times(kKibibyte)},
       device()});
  // A channel is named like "HBM 2 read".
  const auto stack = [](std::string_view channel) {
    return parse_number<std::int64_t>(split(channel, ' ').at(1)).value_or(0);
  };
  const auto way = [&](std::string_view channel) { return database.id_of(split(channel, ' ').back()); };
  add("HBM", "hbm_samples",
      {device(),
       timestamp(),
       {"bandwidth NUMERIC", "Bandwidth(MB/s)", times(kMebibyte)},
       {"hbmId INTEGER", "Channel", from_text(stack)},
       {"type INTEGER", "Channel", from_text(way)}});
  add("HCCS", "hccs_samples",
      {device(),
       timestamp(),
       {"txThroughput NUMERIC", "Tx(MB/s)", times(kMebibyte)},
       {"rxThroughput NUMERIC", "Rx(MB/s)", times(kMebibyte)}});
  add("PCIE", "pcie_samples", pcie_columns());
  add("NIC", "nic_samples", network_columns());
  add("ROCE", "roce_samples", network_columns());
  add("NPU_OP_MEM", "memory_events", memory_event_columns(profile, database));
  add_core_tables(profile, database);
  add("MSTX_EVENTS", "msprof_tx", mark_columns(profile, database));
}

}  // namespace npuscope::profile::database
