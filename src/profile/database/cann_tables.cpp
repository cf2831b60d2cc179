#include "profile/analysis/device_work.h"
#include "profile/analysis/overlap.h"
#include "profile/call_level.h"
#include "profile/database/enumerations.h"
#include "profile/database/sample_tables.h"
#include "profile/database/task_tables.h"

namespace npuscope::profile::database {

namespace {

using sqlite::RowWriter;

// "Ascend910B" for "Ascend 910B/A2/A3".
std::string chip_name(const Device& device) {
  std::string name = device.chip.substr(0, device.chip.find('/'));
  std::erase(name, ' ');
  return name.empty() || name.ends_with(')') ? "UNKNOWN" : name;
}

void add_session(const Profile& profile, const VendorDatabase& database) {
  RowWriter versions = database.table("META_DATA", "name TEXT, value TEXT");
  versions.add("SCHEMA_VERSION", "1.2.0");
  versions.add("SCHEMA_VERSION_MAJOR", "1");
  versions.add("SCHEMA_VERSION_MINOR", "2");
  versions.add("SCHEMA_VERSION_MICRO", "0");
  versions.finish();

  const Session& session = profile.session;
  const std::int64_t rank = session.rank ? std::int64_t{*session.rank} : -1;
  RowWriter chips = database.table("NPU_INFO", "id INTEGER, name TEXT");
  RowWriter ranks = database.table("RANK_DEVICE_MAP", "rankId INTEGER, deviceId INTEGER");
  for (const Device& device : profile.devices) {
    chips.add(device.id, chip_name(device));
    ranks.add(rank, device.id);
  }
  if (profile.devices.empty()) {
    chips.add(-1, "UNKNOWN");
    ranks.add(rank, -1);
  }
  chips.finish();
  ranks.finish();
  if (!session.recording) return;

  RowWriter times = database.table("SESSION_TIME_INFO", "startTimeNs INTEGER, endTimeNs INTEGER");
  times.add(session.recording->begin, session.recording->end);
  times.finish();
  RowWriter hosts = database.table("HOST_INFO", "hostUid TEXT, hostName TEXT");
  hosts.add(session.host_uid, session.host_name);
  hosts.finish();
}

void add_calls(const Profile& profile, VendorDatabase& database) {
  RowWriter rows = database.table("CANN_API",
                                  "startNs INTEGER, endNs INTEGER, type INTEGER, globalTid INTEGER, "
                                  "connectionId INTEGER PRIMARY KEY, name INTEGER");
  for (std::size_t row = 0; row < profile.calls.size(); ++row) {
    const Call& call = profile.calls[row];
    if (call.is_early) continue;
    rows.add(call.start, call.end(), call.level, global_thread_id(profile.session.process_id, call.thread),
             row, database.id_of(api_name(call)));
  }
  rows.finish();
}

void add_overlap(const Profile& profile, const VendorDatabase& database) {
  RowWriter rows = database.table(
      "OVERLAP_ANALYSIS",
      "id INTEGER PRIMARY KEY, deviceId INTEGER, startNs NUMERIC, endNs NUMERIC, type INTEGER");
  std::int64_t id = 0;
  for (const Overlap& overlap : overlap_by_device(profile)) {
    int type = 0;
    for (const IntervalSet* set :
         {&overlap.computing, &overlap.communication, &overlap.exposed, &overlap.free}) {
      for (const Interval& interval : set->intervals())
        rows.add(id++, overlap.device, interval.start, interval.end, type);
      ++type;
    }
  }
  rows.finish();
}

void add_frequencies(const Profile& profile, const VendorDatabase& database) {
  constexpr int kWholeChip = -1;
  RowWriter rows =
      database.table("AICORE_FREQ", "deviceId INTEGER, timestampNs NUMERIC, freq INTEGER, dieId NUMERIC");
  for (const FrequencySample& sample : frequency_curve(profile))
    rows.add(sample.device, sample.time, sample.mhz, kWholeChip);
  rows.finish();
}

}  // namespace

void add_cann_tables(const Profile& profile, VendorDatabase& database) {
  add_enumerations(database);
  add_session(profile, database);
  add_task_tables(profile, database);
  add_calls(profile, database);
  add_overlap(profile, database);
  add_frequencies(profile, database);
  add_sample_tables(profile, database);
}

std::size_t write_msprof_database(OutputSet& outputs, const std::filesystem::path& path,
                                  const Profile& profile) {
  VendorDatabase database(outputs, path, profile.strings);
  add_cann_tables(profile, database);
  // msprof leaves the rank for the framework to fill in.
  database.sql().execute("UPDATE RANK_DEVICE_MAP SET rankId = -1");
  return database.finish();
}

}  // namespace npuscope::profile::database
