#include "profile/analysis/op_totals.h"
#include "profile/tables/tables.h"

namespace npuscope::profile {

namespace {

Table statistic(const SharedProfile& shared, std::string name, std::string meaning, OpSelection selection) {
  const Profile& profile = *shared;
  using Row = TypeTotals;
  TableOf<Row> table(std::move(name), std::move(meaning),
                     profile.level == 0 ? std::vector<Row>() : totals_by_type(profile, selection));
  table.add({"Device_id", "The device"}, &Row::device);
  if (profile.is_one_iteration && selection == OpSelection::compute) {
    table.add({"Model Name", "The graph model"},
              [&profile](const Row&) { return model_name(profile, profile.ops.front().model); });
  }
  table.add({"OP Type", "The operators' type"},
            [&profile](const Row& row) { return profile.strings.get(row.type); });
  if (selection == OpSelection::compute) {
    table.add({"Core Type", "The kind of core that ran them"},
              [&profile](const Row& row) { return profile.strings.get(row.core); });
  }
  return table.add({"Count", "Their runs"}, [](const Row& row) { return row.durations.count; })
      .add({"Total Time(us)", "All runs together"},
           [](const Row& row) { return Duration{row.durations.total}; })
      .add({"Min Time(us)", "The shortest run"},
           [](const Row& row) { return Duration{row.durations.shortest}; })
      .add({"Avg Time(us)", "The mean run", "us", 3}, [](const Row& row) { return row.durations.mean_us(); })
      .add({"Max Time(us)", "The longest run"},
           [](const Row& row) { return Duration{row.durations.longest}; })
      .add({"Ratio(%)", "Their share of the device's total", "%", 3}, &Row::percent)
      .table()
      .keep(shared);
}

}  // namespace

Table op_statistic(const SharedProfile& profile) {
  return statistic(profile, "op_statistic", "Computing time by type of operator", OpSelection::compute);
}

Table communication_statistic(const SharedProfile& profile) {
  return statistic(profile, "communication_statistic", "Communication time by type of operator",
                   OpSelection::collectives);
}

}  // namespace npuscope::profile
