#include "profile/read/database/main_database.h"

#include "io/json_reader.h"
#include "profile/read/finish.h"
#include "profile/read/text/settings_json.h"

namespace npuscope::profile::database {

using sqlite::Statement;

MainDatabase::MainDatabase(const std::filesystem::path& path, Profile& profile)
    : path_(path), database_(sqlite::Database::open_to_read(path)), profile_(profile) {
  if (!database_.has_table("STRING_IDS"))
    throw input_error(path, "is no profiler's database: it lacks STRING_IDS");
  for (Statement row = database_.select("STRING_IDS", {"id", "value"}); row.step();) {
    strings_[row.integer(0).value_or(-1)] = intern_field(profile_.strings, row.text(1));
  }
}

StringId MainDatabase::text(const Statement& row, int column) const {
  const auto found = strings_.find(row.integer(column).value_or(-2));
  return found == strings_.end() ? StringId::none : found->second;
}

HashMap<std::int64_t, StringId> MainDatabase::enumeration(std::string_view table) const {
  HashMap<std::int64_t, StringId> names;
  for (Statement row = database_.select(table, {"id", "name"}); row.step();) {
    names[row.integer(0).value_or(-1)] = intern_field(profile_.strings, row.text(1));
  }
  return names;
}

std::optional<Interval> MainDatabase::span(const Statement& row) {
  const auto start = row.integer(0);
  const auto end = row.integer(1);
  if (is_possible_span(start, 0) && is_possible_span(end, 0) && is_possible_span(start, *end - *start)) {
    return Interval{*start, *end};
  }
  ++malformed_rows_;
  return std::nullopt;
}

void MainDatabase::read_ops(const ReadOptions& options) {
  std::vector<HostStep> steps;
  for (Statement row = database_.select("STEP_TIME", {"startNs", "endNs", "id"}); row.step();) {
    if (const auto host_span = span(row)) steps.push_back({to_id(row.integer(2)), *host_span});
  }
  read_tasks();
  read_collectives(options.communication);
  if (options.counters) read_counters(options);
  if (options.host || !steps.empty()) read_framework(options.host);
  if (options.host) read_calls();
  std::ranges::stable_sort(profile_.tasks, {},
                           [](const Task& task) { return std::pair(task.device, task.start); });
  finish_ops(profile_);
  add_host_steps(std::move(steps), profile_);
  read_devices();
  profile_.losses.add({"malformed_row",
                       malformed_rows_,
                       "row",
                       path_,
                       {},
                       "its times are missing or impossible",
                       "the operators and the host's events"});
}

void MainDatabase::read_devices() {
  for (Statement row = database_.select("NPU_INFO", {"id", "name"}); row.step();) {
    const auto device = std::ranges::find(profile_.devices, to_id(row.integer(0)), &Device::id);
    if (device != profile_.devices.end()) device->chip = row.text(1);
  }
  for (Statement row = database_.select("AICORE_FREQ", {"timestampNs", "deviceId", "freq"}); row.step();) {
    const auto mhz = to_optional_id(row.integer(2));
    if (!mhz || !is_possible_span(row.integer(0), 0)) continue;
    profile_.frequencies.push_back({*row.integer(0), to_optional_id(row.integer(1)).value_or(0), *mhz});
  }
  std::ranges::stable_sort(profile_.frequencies, {}, &FrequencySample::time);
}

void MainDatabase::read_memory() {
  const auto bytes = [](const Statement& row, int column) {
    return std::abs(row.real(column).value_or(0)) <= kMostBytes ? row.integer(column).value_or(0) : 0;
  };
  const auto time = [](const Statement& row, int column) {
    return is_possible_span(row.integer(column), 0) ? row.integer(column) : std::nullopt;
  };
  for (Statement row =
           database_.select("OP_MEMORY", {"allocationTime", "releaseTime", "size", "allocationTotalAllocated",
                                          "allocationTotalReserved", "name"});
       row.step();) {
    profile_.allocations.push_back(
        {time(row, 0), time(row, 1), bytes(row, 2), bytes(row, 3), bytes(row, 4), text(row, 5)});
  }
  for (Statement row =
           database_.select("MEMORY_RECORD", {"timestamp", "totalAllocated", "totalReserved", "component"});
       row.step();) {
    if (const auto at = time(row, 0))
      profile_.memory_samples.push_back({*at, bytes(row, 1), bytes(row, 2), text(row, 3)});
  }
  for (Statement row = database_.select("NPU_MEM", {"timestampNs", "hbm", "ddr", "type"}); row.step();) {
    if (!time(row, 0) || profile_.strings[text(row, 3)] != "app") continue;
    profile_.memory_samples.push_back(
        {*time(row, 0), 0, bytes(row, 1) + bytes(row, 2), profile_.strings.intern("APP")});
  }
}

void read_settings(const std::filesystem::path& path, Profile& profile) {
  const auto database = sqlite::Database::open_to_read(path);
  Settings& settings = profile.settings;
  Value metadata;
  for (Statement row = database.select("META_DATA", {"name", "value"}); row.step();) {
    if (row.text(1).starts_with('{')) metadata.set(row.text(0), parse_json(row.text(1), path));
  }
  text::add_metadata(metadata, settings);
  if (Statement row = database.select("HOST_INFO", {"hostUid", "hostName"}); row.step()) {
    settings.host_id = row.text(0);
    settings.host_name = row.text(1);
  }
  if (Statement row = database.select("RANK_DEVICE_MAP", {"deviceId"}); row.step()) {
    settings.device = to_optional_id(row.integer(0));
  }
}

}  // namespace npuscope::profile::database
