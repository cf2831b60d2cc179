#include "api/query.h"

#include <fmt/core.h>

#include "api/rank_steps.h"
#include "base/error.h"
#include "base/text.h"
#include "io/sql/query.h"
#include "io/table_file.h"
#include "io/xlsx_writer.h"

namespace npuscope::api {

namespace {

constexpr std::size_t kRowsShown = 1000;

struct ListedTable {
  std::string name;
  sql::Schema schema;
};

struct ListedColumn : sql::SchemaColumn {
  std::string table;
};

std::vector<ListedColumn> columns_of(const ListedTable& table) {
  std::vector<ListedColumn> columns;
  for (const sql::SchemaColumn& column : table.schema.columns) {
    columns.push_back({column, table.name});
    if (column.type == CellType::duration || column.type == CellType::timestamp) columns.back().unit = "us";
    if (column.exact_alias.empty()) continue;
    columns.push_back(
        {{{column.exact_alias, "The same, exactly; not part of SELECT *", "ns"}, CellType::integer},
         table.name});
  }
  return columns;
}

Table table_of(std::vector<ListedColumn> columns) {
  return TableOf<ListedColumn>("columns", "The columns of every table", std::move(columns))
      .add({"table", "The table that has it"}, &ListedColumn::table)
      .add({"column", "Its name"}, &ListedColumn::name)
      .add({"alias", "A second name, which needs no quotes"}, &ListedColumn::alias)
      .add({"type", "Its type in SQL"},
           [](const ListedColumn& column) { return sql::type_name(column.type); })
      .add({"unit", "Its unit"}, &ListedColumn::unit)
      .add({"meaning", "What it holds"}, &ListedColumn::meaning)
      .table();
}

// Returns the table of all columns.
Table list_tables(const QueryInput& input, Answer& answer) {
  std::vector<ListedTable> tables;
  std::vector<ListedColumn> all_columns;
  for (const sql::Source& source :
       open_sources(input, [](std::string_view) { return true; }, false, answer.losses)) {
    tables.push_back({source.name, schema_of(source)});
  }
  const Table summary =
      TableOf<ListedTable>("tables", "The tables that SQL can read", tables)
          .add({"table", "Its name"}, &ListedTable::name)
          .add({"rows", "Over all ranks"}, [](const ListedTable& table) { return table.schema.row_count; })
          .add({"meaning", "What a row is"}, [](const ListedTable& table) { return table.schema.meaning; })
          .table();
  answer.show(summary);
  for (const ListedTable& table : tables) {
    const std::vector<ListedColumn> columns = columns_of(table);
    all_columns.insert(all_columns.end(), columns.begin(), columns.end());
    if (table.schema.row_count == 0) continue;
    answer.say(table.name, Tone::heading);
    answer.show(table_of(columns).head(columns.size(), {"column", "alias", "unit", "meaning"}));
  }
  Table columns = table_of(std::move(all_columns));
  answer.facts.set("tables", summary).set("columns", columns);
  return columns;
}

Table run_statement(const QueryOptions& options, Answer& answer) {
  const auto is_named = [&](std::string_view table) { return sql::may_read(options.sql, table); };
  Table rows = sql::run_query(open_sources(options.input, is_named, true, answer.losses), options.sql);
  std::vector<std::string> names;
  for (const Column& column : rows.columns()) names.push_back(column.name);
  answer.facts.set("columns", names).set("row_count", rows.row_count());
  if (!options.output.empty()) return rows;
  answer.facts.set("rows", rows);
  answer.show(rows.head(kRowsShown));
  if (rows.row_count() > kRowsShown) {
    answer.say(fmt::format("The first {} of {}; -o FILE or --json gives them all.",
                           with_thousands(kRowsShown), counted(rows.row_count(), "row")),
               Tone::warning);
  }
  return rows;
}

}  // namespace

Answer query(const QueryOptions& options) {
  const std::string format = to_lower(options.output.extension().native());
  if (!options.output.empty() && format != ".csv" && format != ".json" && format != ".xlsx") {
    throw usage_error(options.output.native() + ": the output's name must end in .csv, .json or .xlsx");
  }
  require_outside(options.output, options.input.path);
  Answer answer;
  const Table rows =
      trim(options.sql).empty() ? list_tables(options.input, answer) : run_statement(options, answer);
  if (options.output.empty()) return answer;

  OutputSet outputs;
  if (format == ".csv") write_csv_file(outputs, options.output, rows);
  if (format == ".json") write_json_file(outputs, options.output, rows);
  if (format == ".xlsx") write_xlsx_file(outputs, options.output, {rows});
  outputs.commit();
  answer.facts.set("files", Value::Array{options.output.native()});
  answer.say(fmt::format("Wrote {} to {}", counted(rows.row_count(), "row"), options.output.native()));
  return answer;
}

}  // namespace npuscope::api
