#include "profile/read/database/main_database.h"
#include "profile/read/finish.h"

// The tables of what the host did.
namespace npuscope::profile::database {

namespace {

using sqlite::Statement;

constexpr std::int64_t kOpType = 50001;
constexpr std::int64_t kQueueType = 50002;
constexpr std::int64_t kPythonType = 50003;

// The process's id is in the upper half.
std::uint32_t thread_at(const Statement& row, int column) {
  return static_cast<std::uint32_t>(row.integer(column).value_or(0));
}

HostEventKind kind_of(std::int64_t type, std::string_view name) {
  if (type == kQueueType)
    return name.starts_with("Enqueue") ? HostEventKind::enqueue : HostEventKind::dequeue;
  return type == kPythonType ? HostEventKind::python : HostEventKind::op;
}

}  // namespace

void MainDatabase::read_calls() {
  struct ConnectedCall : Call {
    std::optional<std::int64_t> connection;
  };
  std::vector<ConnectedCall> calls;
  for (Statement row =
           database_.select("CANN_API", {"startNs", "endNs", "name", "globalTid", "type", "connectionId"});
       row.step();) {
    const auto time = span(row);
    if (!time) continue;
    const auto level = static_cast<std::uint16_t>(row.integer(4).value_or(0));
    calls.push_back({{time->start, time->length(), text(row, 2), StringId::none, thread_at(row, 3), level},
                     row.integer(5)});
  }
  sort_by_thread(calls);
  HashMap<std::int64_t, std::uint32_t> by_connection;
  for (const ConnectedCall& call : calls) {
    if (call.connection) by_connection.try_emplace(*call.connection, profile_.calls.size());
    profile_.calls.push_back(static_cast<const Call&>(call));
  }
  for (std::size_t op = 0; op < connections_.size(); ++op) {
    if (const auto call = by_connection.find(connections_[op]); call != by_connection.end()) {
      profile_.ops[op].call = call->second;
    }
  }
}

void MainDatabase::read_framework(bool keeps_events) {
  HashMap<std::int64_t, HostPlace> issuers;
  for (Statement row =
           database_.select("PYTORCH_API", {"startNs", "endNs", "name", "globalTid", "type", "connectionId"});
       row.step();) {
    const auto time = span(row);
    if (!time) continue;
    const std::int64_t type = row.integer(4).value_or(kOpType);
    if (const auto id = row.integer(5); id && type == kOpType)
      issuers[*id] = {thread_at(row, 3), time->start};
    if (!keeps_events) continue;
    const StringId name = text(row, 2);
    profile_.host_events.push_back(
        {time->start, time->length(), name, thread_at(row, 3), kind_of(type, profile_.strings[name])});
  }
  for (Statement row = database_.select("GC_RECORD", {"startNs", "endNs", "globalTid"});
       keeps_events && row.step();) {
    const auto time = span(row);
    if (!time) continue;
    profile_.host_events.push_back({time->start, time->length(), profile_.strings.intern("GC"),
                                    thread_at(row, 2), HostEventKind::garbage_collection});
  }
  sort_by_thread(profile_.host_events);

  HashMap<std::int64_t, HostPlace> by_connection;
  for (Statement row = database_.select("CONNECTION_IDS", {"id", "connectionId"}); row.step();) {
    const auto issuer = issuers.find(row.integer(0).value_or(-1));
    if (issuer != issuers.end() && row.integer(1)) by_connection[*row.integer(1)] = issuer->second;
  }
  if (by_connection.empty()) return;
  const Nesting nesting = framework_ops(profile_);
  for (const std::int64_t connection : connections_) {
    const auto place = by_connection.find(connection);
    profile_.launches.push_back(place == by_connection.end()
                                    ? Launch()
                                    : Launch{place->second.time, nesting.innermost(place->second)});
  }
}

}  // namespace npuscope::profile::database
