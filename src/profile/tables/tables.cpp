#include "profile/tables/tables.h"

#include <algorithm>
#include <array>

#include "profile/tables/framework_tables.h"

namespace npuscope::profile {

namespace {

constexpr auto kKinds = std::to_array<TableKind>({
    {"op_summary", op_summary, {.counters = true}},
    {"op_statistic", op_statistic},
    {"task_time", task_time},
    {"api_statistic", api_statistic, {.host = true}},
    {"communication_statistic", communication_statistic},
    {"step_trace", step_trace},
    {"dpu_task", dpu_task},
    {"kernel_details", kernel_details, {.counters = true}, TableUse::with_framework},
    {"step_trace_time", step_trace_time, {}, TableUse::with_framework},
    {"operator_details", operator_details, {.host = true}, TableUse::with_framework},
    {"call_device_time", call_device_time, {.host = true}, TableUse::with_framework},
    {"range_device_time", range_device_time, {.host = true}, TableUse::with_framework},
    {"memory_record", memory_record, {.memory = true}, TableUse::with_framework},
    {"operator_memory", operator_memory, {.memory = true}, TableUse::with_framework},
    {"communication_time", communication_time, {.communication = true}, TableUse::never},
    {"communication_links", communication_links, {.communication = true}, TableUse::never},
});

}  // namespace

std::span<const TableKind> table_kinds() { return kKinds; }

std::vector<std::string> table_names(const Profile& profile) {
  std::vector<std::string> names;
  names.reserve(kKinds.size() + profile.side_tables.size());
  for (const TableKind& kind : kKinds) names.emplace_back(kind.name);
  for (const Table& table : profile.side_tables) {
    if (std::ranges::find(names, table.name()) == names.end()) names.push_back(table.name());
  }
  return names;
}

std::optional<Table> make_table(const SharedProfile& profile, std::string_view name) {
  const auto side = std::ranges::find(profile->side_tables, name, &Table::name);
  if (side != profile->side_tables.end()) return Table(*side).keep(profile);
  const auto kind = std::ranges::find(kKinds, name, &TableKind::name);
  return kind == kKinds.end() ? std::nullopt : std::optional(kind->make(profile));
}

std::optional<std::string_view> model_name(const Profile& profile, std::uint32_t model) {
  const auto found = std::ranges::find(profile.models, model, &Model::id);
  return found == profile.models.end() ? std::nullopt : profile.strings.get(found->name);
}

}  // namespace npuscope::profile
