#include <algorithm>

#include "base/hash_map.h"
#include "profile/analysis/op_totals.h"
#include "profile/call_level.h"
#include "profile/tables/tables.h"

namespace npuscope::profile {

namespace {

struct Row {
  StringId name{};
  std::uint16_t level = 0;
  DurationTotals durations;
  // Sums of the distances from the first duration, which keeps the variance accurate.
  Nanos first = 0;
  double distances = 0;
  double squares = 0;

  void add(Nanos duration) {
    if (durations.count == 0) first = duration;
    durations.add(duration);
    const auto distance = static_cast<double>(duration - first);
    distances += distance;
    squares += distance * distance;
  }
  double variance_us2() const {
    const auto count = static_cast<double>(durations.count);
    return std::max(0.0, squares / count - (distances / count) * (distances / count)) / 1e6;
  }
};

std::string level_name(std::uint16_t level) {
  const std::string_view name = call_level(level).name;
  return name.empty() ? std::to_string(level) : std::string(name);
}

std::vector<Row> make_rows(const Profile& profile) {
  std::vector<Row> rows;
  HashMap<std::uint64_t, std::uint32_t> row_of;
  for (const Call& call : profile.calls) {
    if (call.is_early) continue;
    const StringId name = api_name(call);
    const auto [entry, is_new] =
        row_of.try_emplace(static_cast<std::uint64_t>(name) << 16 | call.level, rows.size());
    if (is_new) rows.push_back({name, call.level});
    rows[entry->second].add(call.duration);
  }
  std::ranges::sort(rows, {},
                    [&](const Row& row) { return std::pair(profile.strings[row.name], row.level); });
  return rows;
}

}  // namespace

Table api_statistic(const SharedProfile& shared) {
  const Profile& profile = *shared;
  const std::string device = profile.call_device ? std::to_string(*profile.call_device) : "host";
  return TableOf<Row>("api_statistic", "The host's time in CANN, by call", make_rows(profile))
      .add({"Device_id", "Where the calls ran"}, [device](const Row&) { return std::string(device); })
      .add({"Level", "The layer of CANN"}, [](const Row& row) { return level_name(row.level); })
      .add({"API Name", "The call"}, [&profile](const Row& row) { return profile.strings.get(row.name); })
      .add({"Time(us)", "All calls together"}, [](const Row& row) { return Duration{row.durations.total}; })
      .add({"Count", "The calls"}, [](const Row& row) { return row.durations.count; })
      .add({"Avg(us)", "The mean call", "us", 3}, [](const Row& row) { return row.durations.mean_us(); })
      .add({"Min(us)", "The shortest call"}, [](const Row& row) { return Duration{row.durations.shortest}; })
      .add({"Max(us)", "The longest call"}, [](const Row& row) { return Duration{row.durations.longest}; })
      .add({"Variance", "Of the calls' durations", "us^2", 3}, &Row::variance_us2)
      .table()
      .keep(shared);
}

}  // namespace npuscope::profile
