#include "api/whole_table.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace npuscope::api {

namespace {

using Pieces = std::vector<std::optional<Table>>;

// The cells of a column of pieces that follow one another; missing where a piece lacks the column.
void fill_joined(const Pieces& pieces, const std::string& name, std::size_t row, std::span<Cell> cells,
                 TextStore& store) {
  for (const std::optional<Table>& piece : pieces) {
    const std::size_t row_count = piece ? piece->row_count() : 0;
    if (row >= row_count) {
      row -= row_count;
      continue;
    }
    const std::span<Cell> part = cells.first(std::min(cells.size(), row_count - row));
    const auto column = std::ranges::find(piece->columns(), name, &Column::name);
    if (column == piece->columns().end()) {
      std::ranges::fill(part, Cell());
    } else {
      column->fill(row, part, store);
    }
    cells = cells.subspan(part.size());
    if (cells.empty()) return;
    row = 0;
  }
}

Table joined(sql::Source source) {
  const auto pieces = std::make_shared<Pieces>();
  for (std::size_t index = 0; index < source.piece_count; ++index) pieces->push_back(source.piece(index));
  source.piece = [pieces](std::size_t index) { return (*pieces)[index]; };
  const sql::Schema schema = schema_of(source);
  Table table(source.name, schema.meaning, schema.row_count);
  for (const sql::SchemaColumn& column : schema.columns) {
    if (std::ranges::count(source.hidden, column.name) > 0) continue;
    table.add_column(column, column.type,
                     [pieces, name = column.name](std::size_t row, std::span<Cell> cells, TextStore& store) {
                       fill_joined(*pieces, name, row, cells, store);
                     });
  }
  return table;
}

}  // namespace

Answer whole_table(const QueryInput& input, const std::string& name) {
  Answer answer;
  std::vector<std::string> names;
  const auto is_wanted = [name](std::string_view table) { return table == name; };
  for (const sql::Source& source : open_sources(input, is_wanted, true, answer.losses)) {
    names.push_back(source.name);
    if (source.name != name) continue;
    answer.facts.set("rows", joined(source));
    return answer;
  }
  throw usage_error(fmt::format("there is no table '{}'. Choose from: {}", name, fmt::join(names, ", ")));
}

}  // namespace npuscope::api
