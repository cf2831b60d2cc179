#include "io/sql/virtual_table.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <cmath>

#include "base/text.h"

namespace npuscope::sql {

namespace {

// What the planner is told that one equality leaves of a table.
constexpr double kShareOfRowsThatMatch = 0.01;

struct Binding {
  Relation& relation;
  std::exception_ptr& failure;
};

struct VirtualTable : sqlite3_vtab {
  const Binding& binding;
};

struct Cursor : sqlite3_vtab_cursor {
  const Binding& binding;
  Scan scan;
};

Cursor& cursor_of(sqlite3_vtab_cursor* cursor) { return *static_cast<Cursor*>(cursor); }

template <class Work>
int guarded(const Binding& binding, Work work) {
  try {
    work();
    return SQLITE_OK;
  } catch (...) {
    binding.failure = std::current_exception();
    return SQLITE_ERROR;
  }
}

std::string identifier(const std::string& name) {
  const std::unique_ptr<char, decltype(&sqlite3_free)> quoted(sqlite3_mprintf("\"%w\"", name.c_str()),
                                                              sqlite3_free);
  return quoted.get();
}

int connect(sqlite3* database, void* context, int, const char* const*, sqlite3_vtab** table, char**) {
  const auto& binding = *static_cast<const Binding*>(context);
  std::vector<std::string> columns;
  for (const Field& field : binding.relation.fields()) {
    const CellType type =
        field.in_nanoseconds ? CellType::integer : binding.relation.schema().columns[field.column].type;
    // A bare HIDDEN would count as a type, and one that turns text into numbers.
    const std::string_view declared = type == CellType::mixed ? "BLOB" : type_name(type);
    columns.push_back(
        fmt::format("{} {}{}", identifier(field.name), declared, field.is_hidden ? " HIDDEN" : ""));
  }
  const int status =
      sqlite3_declare_vtab(database, fmt::format("CREATE TABLE x({})", fmt::join(columns, ",")).c_str());
  if (status == SQLITE_OK) *table = new VirtualTable{{}, binding};
  return status;
}

int disconnect(sqlite3_vtab* table) {
  delete static_cast<VirtualTable*>(table);
  return SQLITE_OK;
}

// The plan is the list of the fields that must equal something. SQLite still checks each row itself.
int choose_plan(sqlite3_vtab* table, sqlite3_index_info* plan) {
  std::vector<int> key_fields;
  for (int index = 0; index < plan->nConstraint; ++index) {
    const auto& constraint = plan->aConstraint[index];
    const bool is_equality =
        constraint.op == SQLITE_INDEX_CONSTRAINT_EQ || constraint.op == SQLITE_INDEX_CONSTRAINT_IS;
    if (constraint.usable == 0 || constraint.iColumn < 0 || !is_equality ||
        sqlite3_stricmp(sqlite3_vtab_collation(plan, index), "BINARY") != 0) {
      continue;
    }
    key_fields.push_back(constraint.iColumn);
    plan->aConstraintUsage[index].argvIndex = static_cast<int>(key_fields.size());
  }
  const auto rows =
      static_cast<double>(static_cast<VirtualTable*>(table)->binding.relation.schema().row_count);
  plan->estimatedCost = 1 + rows * std::pow(kShareOfRowsThatMatch, key_fields.size());
  plan->estimatedRows = static_cast<sqlite3_int64>(plan->estimatedCost);
  plan->idxStr = sqlite3_mprintf("%s", fmt::format("{}", fmt::join(key_fields, ",")).c_str());
  plan->needToFreeIdxStr = 1;
  return SQLITE_OK;
}

int filter(sqlite3_vtab_cursor* base, int, const char* plan, int count, sqlite3_value** values) {
  Cursor& cursor = cursor_of(base);
  return guarded(cursor.binding, [&] {
    std::vector<std::size_t> key_fields;
    for (const std::string_view field : split(plan, ','))
      key_fields.push_back(*parse_number<std::size_t>(field));
    std::vector<Cell> keys;
    for (sqlite3_value* value : std::span(values, count)) keys.push_back(cell_of(value));
    cursor.scan.start(key_fields, keys);
  });
}

int column(sqlite3_vtab_cursor* base, sqlite3_context* result, int field) {
  Cursor& cursor = cursor_of(base);
  return guarded(cursor.binding, [&] {
    const Cell cell = cursor.scan.value(field);
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
      sqlite3_result_text(result, text->empty() ? "" : text->data(), static_cast<int>(text->size()),
                          SQLITE_TRANSIENT);
    } else if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
      sqlite3_result_int64(result, *integer);
    } else if (const auto* real = std::get_if<double>(&cell)) {
      // SQLite would turn a NaN into NULL, which hides what a dump is searched for.
      std::isnan(*real) ? sqlite3_result_text(result, "nan", -1, SQLITE_STATIC)
                        : sqlite3_result_double(result, *real);
    }
  });
}

constexpr sqlite3_module kModule = {
    .xCreate = connect,
    .xConnect = connect,
    .xBestIndex = choose_plan,
    .xDisconnect = disconnect,
    .xDestroy = disconnect,
    .xOpen =
        [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
          const Binding& binding = static_cast<VirtualTable*>(table)->binding;
          return guarded(binding, [&] { *cursor = new Cursor{{}, binding, Scan(binding.relation)}; });
        },
    .xClose =
        [](sqlite3_vtab_cursor* cursor) {
          delete &cursor_of(cursor);
          return SQLITE_OK;
        },
    .xFilter = filter,
    .xNext =
        [](sqlite3_vtab_cursor* cursor) {
          return guarded(cursor_of(cursor).binding, [&] { cursor_of(cursor).scan.next(); });
        },
    .xEof = [](sqlite3_vtab_cursor* cursor) { return cursor_of(cursor).scan.at_end() ? 1 : 0; },
    .xColumn = column,
    .xRowid =
        [](sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
          *id = cursor_of(cursor).scan.row_id();
          return SQLITE_OK;
        },
};

}  // namespace

Cell cell_of(sqlite3_value* value) {
  switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return std::int64_t{sqlite3_value_int64(value)};
    case SQLITE_FLOAT:
      return sqlite3_value_double(value);
    default:
      const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
      return std::string_view(text, sqlite3_value_bytes(value));
  }
}

int create_virtual_table(sqlite3* database, const std::string& name, Relation& relation,
                         std::exception_ptr& failure) {
  const std::string module = name + " rows";
  const int status =
      sqlite3_create_module_v2(database, module.c_str(), &kModule, new Binding{relation, failure},
                               [](void* binding) { delete static_cast<Binding*>(binding); });
  if (status != SQLITE_OK) return status;
  const std::string statement =
      fmt::format("CREATE VIRTUAL TABLE {} USING {}", identifier(name), identifier(module));
  return sqlite3_exec(database, statement.c_str(), nullptr, nullptr, nullptr);
}

}  // namespace npuscope::sql
