#include "io/sql/schema.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace npuscope::sql {

namespace {

std::string snake_case(std::string_view name) {
  std::string snake;
  for (const char byte : to_lower(name)) {
    if ((byte >= 'a' && byte <= 'z') || (byte >= '0' && byte <= '9')) {
      snake += byte;
    } else if (!snake.empty() && snake.back() != '_') {
      snake += '_';
    }
  }
  if (snake.ends_with('_')) snake.pop_back();
  return snake;
}

void add_aliases(std::vector<SchemaColumn>& columns) {
  std::set<std::string> taken{""};
  for (const SchemaColumn& column : columns) taken.insert(to_lower(column.name));
  const auto claim = [&](const std::string& name) { return taken.insert(name).second ? name : ""; };
  for (SchemaColumn& column : columns) {
    std::string snake = snake_case(column.name);
    column.alias = claim(snake);
    if (column.type != CellType::timestamp) continue;
    if (snake.ends_with("_us")) snake.resize(snake.rfind('_'));
    column.exact_alias = claim(snake + "_ns");
  }
}

}  // namespace

Schema schema_of(const Source& source) {
  Schema schema;
  for (std::size_t piece = 0; piece < source.piece_count; ++piece) {
    const std::optional<Table> table = source.piece(piece);
    if (!table) continue;
    schema.exists = true;
    schema.meaning = table->meaning();
    schema.row_count += table->row_count();
    for (const Column& column : table->columns()) {
      const auto known = std::ranges::find(schema.columns, column.name, &SchemaColumn::name);
      if (known == schema.columns.end()) {
        schema.columns.push_back({static_cast<const ColumnInfo&>(column), column.type});
      } else if (known->type != column.type) {
        known->type = CellType::mixed;
      }
    }
  }
  add_aliases(schema.columns);
  return schema;
}

std::string_view type_name(CellType type) {
  if (type == CellType::mixed) return "";
  if (type == CellType::text) return "TEXT";
  return type == CellType::boolean || type == CellType::integer ? "INTEGER" : "REAL";
}

}  // namespace npuscope::sql
