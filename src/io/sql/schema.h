#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/table.h"

namespace npuscope::sql {

// A table as SQL sees it: pieces, such as one for each rank, that follow one another.
struct Source {
  std::string name;
  std::size_t piece_count = 1;
  // Empty for a piece that lacks the table. Asked on each scan, so pieces need not all fit in memory.
  std::function<std::optional<Table>(std::size_t piece)> piece;
  // Columns that `SELECT *` leaves out.
  std::vector<std::string> hidden;
};

struct SchemaColumn : ColumnInfo {
  CellType type = CellType::mixed;
  // A second name that needs no quotes, such as task_duration_us for "Task Duration(us)". May be empty.
  std::string alias;
  // Of a timestamp, the name of its exact form in whole nanoseconds.
  std::string exact_alias;
};

// The columns that any piece of a source has. Pieces that lack one have NULL there.
struct Schema {
  std::string meaning;
  std::vector<SchemaColumn> columns;
  std::size_t row_count = 0;
  bool exists = false;
};

Schema schema_of(const Source& source);

// The type under which SQL sees a column: "INTEGER", "REAL", "TEXT" or none.
std::string_view type_name(CellType type);

}  // namespace npuscope::sql
