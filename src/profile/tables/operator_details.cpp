#include <algorithm>
#include <span>

#include "profile/analysis/device_times.h"
#include "profile/framework.h"
#include "profile/tables/framework_tables.h"

namespace npuscope::profile {

namespace {

bool is_step(const Profile& profile, const HostEvent& event) {
  return profile.strings[event.name].starts_with("ProfilerStep#");
}

// A stretch of a host thread, with all that it launched.
struct HostWork {
  std::string_view name;
  std::uint32_t thread = 0;
  Interval span;
  DeviceWork work;
};

std::vector<HostWork> operator_work(const Profile& profile, bool wants_ranges) {
  std::vector<HostWork> rows;
  for (const OperatorTimes& times : operator_times(profile)) {
    const HostEvent& event = profile.host_events[times.event];
    const bool is_range = is_step(profile, event) ||
                          (profile.framework && profile.framework->events[times.event].is_user_range);
    if (is_range == wants_ranges)
      rows.push_back({profile.strings[event.name], event.thread, {event.start, event.end()}, times.total});
  }
  return rows;
}

// CANN records a range on the thread that marked it, or, if it went through the task queue, on the one that
// launches. So an operator is listed under both.
void add_cann_ranges(const Profile& profile, const Table& ranges, std::vector<HostWork>& rows) {
  using Place = std::pair<std::int64_t, Nanos>;
  std::vector<std::pair<Place, const Op*>> launches;
  for (std::size_t row = 0; row < profile.ops.size(); ++row) {
    const Op& op = profile.ops[row];
    if (op.call == kNone) continue;
    const Call& call = profile.calls[op.call];
    launches.push_back({{call.thread, call.start}, &op});
    const Launch launch = profile.launches.empty() ? Launch() : profile.launches[row];
    if (launch.event && launch.time && profile.host_events[*launch.event].thread != call.thread)
      launches.push_back({{profile.host_events[*launch.event].thread, *launch.time}, &op});
  }
  std::ranges::sort(launches);
  const auto first_from = [&](Place place) {
    return std::ranges::lower_bound(launches, place, {}, [](const auto& launch) { return launch.first; });
  };
  ranges.head(ranges.row_count(), {"tid", "Start_time(us)", "End_time(us)", "message"})
      .for_rows(0, ranges.row_count(), [&](std::size_t, Table::RowCells cells) {
        const auto thread = std::get<std::int64_t>(cells[0]);
        HostWork row{std::get<std::string_view>(cells[3]),
                     static_cast<std::uint32_t>(thread),
                     {std::get<Timestamp>(cells[1]).ns, std::get<Timestamp>(cells[2]).ns}};
        if (row.span.length() <= 0) return;
        for (const auto& [place, op] :
             std::span(first_from({thread, row.span.start}), first_from({thread, row.span.end})))
          row.work += work_of(profile, *op);
        rows.push_back(row);
      });
}

Table work_table(std::string name, std::string meaning, std::vector<HostWork> rows) {
  const auto device_time = [](Nanos Interval::* end) {
    return [end](const HostWork& row) {
      return row.work.span ? std::optional(Timestamp{*row.work.span.*end}) : std::nullopt;
    };
  };
  return TableOf<HostWork>(std::move(name), std::move(meaning), std::move(rows))
      .add({"Name", "Its name"}, &HostWork::name)
      .add({"Thread", "The host's thread"}, &HostWork::thread)
      .add({"Host Start(us)", "When it began on the host"},
           [](const HostWork& row) { return Timestamp{row.span.start}; })
      .add({"Host Duration(us)", "How long it lasted there"},
           [](const HostWork& row) { return Duration{row.span.length()}; })
      .add({"Kernels", "The kernels and collectives that it launched"},
           [](const HostWork& row) { return row.work.kernels; })
      .add({"Device Duration(us)", "The sum of their durations, and of its copies' and waits'"},
           [](const HostWork& row) { return Duration{row.work.time}; })
      .add(blank_if_missing("Device Start(us)", "When the first of them started"),
           device_time(&Interval::start))
      .add(blank_if_missing("Device End(us)", "When the last of them ended"), device_time(&Interval::end))
      .table();
}

}  // namespace

Table operator_details(const SharedProfile& shared) {
  const Profile& profile = *shared;
  using Row = OperatorTimes;
  std::vector<Row> rows = operator_times(profile);
  std::erase_if(rows, [&](const Row& row) { return is_step(profile, profile.host_events[row.event]); });
  const auto text = [&profile](StringId EventDetails::* field) {
    return [&profile, field](const Row& row) {
      return profile
          .strings[profile.framework ? profile.framework->events[row.event].*field : StringId::none];
    };
  };
  const auto time = [](DeviceWork Row::* work, Nanos DeviceWork::* field) {
    return [work, field](const Row& row) { return Duration{row.*work.*field}; };
  };
  return TableOf<Row>("operator_details", "Every call of a framework operator", std::move(rows))
      .add({"Name", "The operator"},
           [&profile](const Row& row) { return profile.strings[profile.host_events[row.event].name]; })
      .add({"Input Shapes", "With record_shapes, a line for each input"}, text(&EventDetails::shapes))
      .add({"Call Stack", "With with_stack, a line for each frame"}, text(&EventDetails::stack))
      .add({"Host Self Duration(us)", "On the host, outside the operators that it called"},
           [](const Row& row) { return Duration{row.host_self}; })
      .add({"Host Total Duration(us)", "On the host"},
           [&profile](const Row& row) { return Duration{profile.host_events[row.event].duration}; })
      .add({"Device Self Duration(us)", "Of what it launched itself"}, time(&Row::self, &DeviceWork::time))
      .add({"Device Total Duration(us)", "Also of what the operators that it called launched"},
           time(&Row::total, &DeviceWork::time))
      .add({"Device Self Duration With AICore(us)", "Of its own AI_CORE kernels"},
           time(&Row::self, &DeviceWork::cube_time))
      .add({"Device Total Duration With AICore(us)", "Of all its AI_CORE kernels"},
           time(&Row::total, &DeviceWork::cube_time))
      .table()
      .keep(shared);
}

Table call_device_time(const SharedProfile& profile) {
  return work_table("call_device_time", "What the device did for each call of a framework operator",
                    operator_work(*profile, false))
      .keep(profile);
}

Table range_device_time(const SharedProfile& profile) {
  std::vector<HostWork> rows = operator_work(*profile, true);
  const auto ranges = std::ranges::find(profile->side_tables, "msprof_tx", &Table::name);
  if (ranges != profile->side_tables.end()) add_cann_ranges(*profile, *ranges, rows);
  std::ranges::stable_sort(rows, {}, [](const HostWork& row) { return row.span.start; });
  return work_table("range_device_time", "What the device did for each range that the program marked",
                    std::move(rows))
      .keep(profile);
}

}  // namespace npuscope::profile
