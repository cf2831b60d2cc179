#include "profile/database/pytorch_database.h"

#include <algorithm>

#include "base/hash_map.h"
#include "base/text.h"
#include "io/json_writer.h"
#include "profile/database/communication_tables.h"
#include "profile/database/vendor_database.h"
#include "profile/tables/communication_steps.h"
#include "profile/tables/framework_tables.h"
#include "profile/tables/memory_rows.h"

namespace npuscope::profile::database {

namespace {

using sqlite::RowWriter;
using std::int64_t;
using std::uint32_t;

constexpr int kOp = 50001;
constexpr int kQueue = 50002;
constexpr int kPython = 50003;
constexpr int kUserMark = 50004;

// Keeps the framework's connections apart from CANN's.
constexpr int64_t kFirstHostConnection = int64_t{5} << 28;
constexpr int64_t kLargestCorrelation = int64_t{1} << 60;

// Host events with what they are connected to, by event: launches, the queue's other end, gradients.
std::vector<std::pair<uint32_t, int64_t>> connections_of(const Profile& profile) {
  const Framework& framework = *profile.framework;
  std::vector<std::pair<uint32_t, int64_t>> connections;
  for (std::size_t row = 0; row < profile.launches.size(); ++row) {
    if (const auto event = profile.launches[row].event)
      connections.emplace_back(*event, profile.ops[row].call);
  }
  int64_t next = kFirstHostConnection;
  for (uint32_t index = 0; index < profile.host_events.size(); ++index) {
    const HostEventKind kind = profile.host_events[index].kind;
    if (kind != HostEventKind::enqueue && kind != HostEventKind::dequeue) continue;
    const int64_t id =
        kFirstHostConnection + std::clamp<int64_t>(framework.events[index].id, 0, kLargestCorrelation);
    connections.emplace_back(index, id);
    next = std::max(next, id + 1);
  }
  for (const auto [forward, backward] : gradient_pairs(profile)) {
    connections.emplace_back(forward, next);
    connections.emplace_back(backward, next++);
  }
  std::ranges::sort(connections);
  connections.erase(std::unique(connections.begin(), connections.end()), connections.end());
  return connections;
}

// Returns whether each host event has any, under its index.
std::vector<bool> add_connections(const Profile& profile, const VendorDatabase& database) {
  std::vector<bool> is_connected(profile.host_events.size());
  RowWriter rows = database.table("CONNECTION_IDS", "id INTEGER, connectionId INTEGER");
  for (const auto& [event, connection] : connections_of(profile)) {
    rows.add(event, connection);
    is_connected[event] = true;
  }
  rows.finish();
  return is_connected;
}

// Equal stacks are one chain, under the id of their text.
void add_call_chains(const Profile& profile, VendorDatabase& database) {
  std::vector<bool> is_written(profile.strings.size());
  RowWriter rows = database.table("PYTORCH_CALLCHAINS", "id INTEGER, stack INTEGER, stackDepth INTEGER");
  for (const EventDetails& details : profile.framework->events) {
    const auto id = static_cast<uint32_t>(details.stack);
    if (is_written[id]) continue;
    is_written[id] = true;
    int depth = 0;
    for (const std::string_view frame : split(profile.strings[details.stack], ';'))
      rows.add(id, database.id_of(trim(frame)), depth++);
  }
  rows.finish();
}

void add_calls(const Profile& profile, VendorDatabase& database) {
  const StringPool& strings = profile.strings;
  const std::vector<bool> is_connected = add_connections(profile, database);
  const auto id_unless_empty = [&](StringId text) {
    return strings[text].empty() ? std::nullopt : std::optional(database.id_of(text));
  };
  RowWriter calls = database.table(
      "PYTORCH_API",
      "startNs TEXT, endNs TEXT, globalTid INTEGER, connectionId INTEGER, name INTEGER, sequenceNumber "
      "INTEGER, "
      "fwdThreadId INTEGER, inputDtypes INTEGER, inputShapes INTEGER, callchainId INTEGER, type INTEGER");
  RowWriter collections = database.table("GC_RECORD", "startNs INTEGER, endNs INTEGER, globalTid INTEGER");
  RowWriter steps = database.table("STEP_TIME", "id INTEGER, startNs INTEGER, endNs INTEGER");
  for (uint32_t index = 0; index < profile.host_events.size(); ++index) {
    const HostEvent& event = profile.host_events[index];
    const EventDetails& details = profile.framework->events[index];
    const int64_t thread = global_thread_id(profile.framework->process_id, event.thread);
    const Cell connection = is_connected[index] ? Cell(int64_t{index}) : Cell();
    const std::string_view name = strings[event.name];
    if (event.kind == HostEventKind::garbage_collection) {
      collections.add(event.start, event.end(), thread);
    } else if (event.kind == HostEventKind::op) {
      const Cell chain = strings[details.stack].empty() ? Cell() : Cell(static_cast<int64_t>(details.stack));
      calls.add(event.start, event.end(), thread, connection, database.id_of(event.name), details.id,
                details.origin, id_unless_empty(details.types), id_unless_empty(details.shapes), chain,
                name.starts_with("mstx_") ? kUserMark : kOp);
      if (name.starts_with("ProfilerStep#"))
        steps.add(name.substr(name.find('#') + 1), event.start, event.end());
    } else {
      calls.add(event.start, event.end(), thread, connection, database.id_of(event.name), Cell(), Cell(),
                Cell(), Cell(), Cell(), event.kind == HostEventKind::python ? kPython : kQueue);
    }
  }
  for (RowWriter* rows : {&calls, &collections, &steps}) rows->finish();
}

void add_memory(const Profile& profile, VendorDatabase& database) {
  const Framework& framework = *profile.framework;
  RowWriter samples = database.table("MEMORY_RECORD",
                                     "component INTEGER, timestamp INTEGER, totalAllocated INTEGER, "
                                     "totalReserved INTEGER, totalActive INTEGER, "
                                     "streamPtr INTEGER, deviceId INTEGER");
  for (std::size_t row = 0; row < profile.memory_samples.size(); ++row) {
    const MemorySample& sample = profile.memory_samples[row];
    const SampleDetails& details = framework.samples[row];
    // The process's samples are in NPU_MEM.
    if (!allocated_in(profile, sample)) continue;
    samples.add(database.id_of(sample.component), sample.time, sample.allocated, sample.reserved,
                details.active, details.stream, details.device);
  }
  samples.finish();

  RowWriter blocks = database.table(
      "OP_MEMORY",
      "name INTEGER, size INTEGER, allocationTime INTEGER, releaseTime INTEGER, activeReleaseTime INTEGER, "
      "duration INTEGER, activeDuration INTEGER, allocationTotalAllocated INTEGER, allocationTotalReserved "
      "INTEGER, "
      "allocationTotalActive INTEGER, releaseTotalAllocated INTEGER, releaseTotalReserved INTEGER, "
      "releaseTotalActive INTEGER, streamPtr INTEGER, deviceId INTEGER");
  for (std::size_t row = 0; row < profile.allocations.size(); ++row) {
    const Allocation& block = profile.allocations[row];
    const AllocationDetails& details = framework.allocations[row];
    const auto released = [&](auto field) {
      return details.after_release ? std::optional<int64_t>(*details.after_release.*field) : std::nullopt;
    };
    blocks.add(database.id_of(block.name), block.bytes, block.allocated_at, block.released_at,
               details.inactive_at, time_between(block.allocated_at, block.released_at),
               time_between(block.allocated_at, details.inactive_at), block.total_allocated,
               block.total_reserved, details.active, released(&PoolTotals::allocated),
               released(&PoolTotals::reserved), released(&PoolTotals::active), details.stream,
               details.device);
  }
  blocks.finish();
}

void add_metadata(const Framework& framework, const VendorDatabase& database) {
  RowWriter entries = database.table("META_DATA", "name TEXT, value TEXT");
  for (const Member& member : framework.metadata.members()) entries.add(member.key, to_json(member.value));
  entries.finish();
  RowWriter types = database.table("ENUM_API_TYPE", "id INTEGER PRIMARY KEY, name TEXT");
  int type = kOp;
  for (const std::string_view name : {"op", "queue", "trace", "mstx"}) types.add(type++, name);
  types.finish();
}

}  // namespace

std::size_t write_pytorch_database(OutputSet& outputs, const std::filesystem::path& path,
                                   const Profile& profile) {
  VendorDatabase database(outputs, path, profile.strings);
  add_cann_tables(profile, database);
  add_metadata(*profile.framework, database);
  add_calls(profile, database);
  add_call_chains(profile, database);
  add_memory(profile, database);
  return database.finish();
}

std::size_t write_analysis_database(OutputSet& outputs, const std::filesystem::path& path,
                                    const SharedProfile& profile) {
  const sqlite::Database database = sqlite::Database::create(outputs.stage(path));
  database.execute("BEGIN");
  RowWriter steps(database, "StepTraceTime",
                  "deviceId INTEGER, step TEXT, computing NUMERIC, communication_not_overlapped NUMERIC, "
                  "overlapped NUMERIC, "
                  "communication NUMERIC, free NUMERIC, stage NUMERIC, bubble NUMERIC, "
                  "communication_not_overlapped_and_exclude_receive NUMERIC, preparing NUMERIC");
  const Table times = step_trace_time(profile);
  times.for_rows(0, times.row_count(), [&](std::size_t, Table::RowCells cells) {
    steps.add(cells[0], cells[1], cells[2], cells[3], cells[4], cells[5], cells[6], cells[7], cells[8],
              cells[9], cells[10]);
  });
  steps.finish();
  if (!profile->communication.has_only_times) {
    add_communication_tables(database, profile->communication, true);
    add_matrix_table(database, picked_links(profile->communication), true);
  }
  database.execute("COMMIT");
  sqlite::Statement changes = database.prepare("SELECT total_changes()");
  changes.step();
  return changes.integer(0).value_or(0);
}

}  // namespace npuscope::profile::database
