#include <algorithm>

#include "base/text.h"
#include "profile/analysis/step_times.h"
#include "profile/tables/framework_tables.h"

namespace npuscope::profile {

namespace {

// The columns that level 0 has, by their names in op_summary and here.
constexpr std::pair<std::string_view, std::string_view> kBasicColumns[] = {
    {"Device_id", "Device_id"},
    {"Op Name", "Name"},
    {"OP Type", "Type"},
    {"Task Type", "Accelerator Core"},
    {"Task Start Time(us)", "Start Time(us)"},
    {"Task Duration(us)", "Duration(us)"},
    {"Task Wait Time(us)", "Wait Time(us)"},
    {"Block Num", "Block Num"}};

// Scripts written for such a release look for "Block Dim".
bool is_before_block_num(const Settings& settings) {
  constexpr int kFirstRelease = 9;
  const std::string& version = settings.cann_version;
  return parse_number<int>(version.substr(0, version.find('.'))).value_or(kFirstRelease) < kFirstRelease;
}

}  // namespace

Table kernel_details(const SharedProfile& shared) {
  const Profile& profile = *shared;
  const auto summary = std::make_shared<const Table>(op_summary(shared));
  Table table("kernel_details", "Every run of a kernel or a collective, with its step", summary->row_count());
  table.keep(summary);
  if (!profile.steps.empty()) {
    table.add(blank_if_missing("Step Id", "The step that launched it"),
              [&profile](std::size_t row) { return unless_none(profile.ops[row].step); });
  }
  const bool has_shapes = std::ranges::any_of(
      profile.op_infos, [](const OpInfo& info) { return info.inputs.shapes != StringId::none; });
  for (const Column& column : summary->columns()) {
    ColumnInfo info = static_cast<const ColumnInfo&>(column);
    const auto* const basic =
        std::ranges::find(kBasicColumns, info.name, [](const auto& names) { return names.first; });
    const bool is_of_tensors = info.name.starts_with("Input ") || info.name.starts_with("Output ");
    if (basic != std::end(kBasicColumns)) {
      info.name = basic->second;
    } else if (profile.level == 0 && !(has_shapes && is_of_tensors)) {
      continue;
    }
    if (info.name.ends_with("Block Num") && is_before_block_num(profile.settings))
      info.name.replace(info.name.rfind(' '), std::string::npos, " Dim");
    table.add_column(std::move(info), column.type, column.fill);
  }
  return table;
}

Table step_trace_time(const SharedProfile& profile) {
  const auto time = [](Nanos StepTime::* field) {
    return [field](const StepTime& row) { return Duration{row.*field}; };
  };
  // Without operators, a device that was busy would seem free.
  const bool is_known = !profile->ops.empty() || !profile->step_times.empty();
  return TableOf<StepTime>("step_trace_time", "Where each step's time on a device went",
                           is_known ? step_times_of(*profile) : std::vector<StepTime>())
      .add({"Device_id", "The device"}, &StepTime::device)
      .add(blank_if_missing("Step", "The step, if the run marked any"), &StepTime::step)
      .add({"Computing", "While a kernel computes"}, time(&StepTime::computing))
      .add({"Communication(Not Overlapped)", "Communication that no computing hides"},
           time(&StepTime::exposed_communication))
      .add({"Overlapped", "Communication during computing"},
           [](const StepTime& row) { return Duration{row.overlapped()}; })
      .add({"Communication", "While a collective runs"}, time(&StepTime::communication))
      .add({"Free", "While the device does neither"}, time(&StepTime::free))
      .add({"Stage", "The step's length, less the bubble"}, time(&StepTime::stage))
      .add({"Bubble", "The time in receive operators"}, time(&StepTime::receiving))
      .add({"Communication(Not Overlapped and Exclude Receive)", "Exposed communication, less the bubble"},
           [](const StepTime& row) {
             return Duration{std::max<Nanos>(0, row.exposed_communication - row.receiving)};
           })
      .add({"Preparing", "From the start on the host to the first kernel; 0 if unknown"},
           [](const StepTime& row) { return Duration{row.preparing.value_or(0)}; })
      .table();
}

}  // namespace npuscope::profile
