#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/table.h"
#include "profile/profile.h"

// A profile as the vendor's tables: its names, columns and order.
namespace npuscope::profile {

using SharedProfile = std::shared_ptr<const Profile>;

Table op_summary(const SharedProfile& shared);
Table op_statistic(const SharedProfile& profile);
Table task_time(const SharedProfile& shared);
Table api_statistic(const SharedProfile& shared);
Table communication_statistic(const SharedProfile& profile);
Table step_trace(const SharedProfile& shared);
Table dpu_task(const SharedProfile& shared);

// What a table needs read beyond the operators; each is a flag of ReadOptions.
struct TableNeeds {
  bool counters = false;
  bool host = false;
  bool memory = false;
  bool communication = false;
};

// Which exports write a table that was not asked for by name.
enum class TableUse : std::uint8_t { always, with_framework, never };

struct TableKind {
  std::string_view name;
  // The table may have no rows.
  Table (*make)(const SharedProfile&);
  TableNeeds needs;
  TableUse use = TableUse::always;
};

// The tables that any profile may have. To add one, add a row in tables.cpp.
std::span<const TableKind> table_kinds();

// Those, and the profile's side tables.
std::vector<std::string> table_names(const Profile& profile);
// Nothing for a name that is not among them.
std::optional<Table> make_table(const SharedProfile& profile, std::string_view name);

// Shared by the tables.
inline std::optional<std::uint32_t> unless_none(std::uint32_t id) {
  return id == kNone ? std::nullopt : std::optional(id);
}
std::optional<std::string_view> model_name(const Profile& profile, std::uint32_t model);

}  // namespace npuscope::profile
