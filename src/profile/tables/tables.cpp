#include "profile/tables/tables.h"

#include <algorithm>
#include <array>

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
