#include "report/packed_json.h"

#include <algorithm>

#include "io/json_writer.h"

namespace npuscope::report {

namespace {

constexpr int kNanosecondDecimals = 3;

Value head_of(const Table& table) {
  Value::Array columns;
  for (const Column& column : table.columns()) {
    const bool is_time = column.type == CellType::duration || column.type == CellType::timestamp;
    columns.emplace_back(Value::Object{{"name", column.name},
                                       {"meaning", column.meaning},
                                       {"unit", is_time ? "us" : column.unit},
                                       {"decimals", is_time ? kNanosecondDecimals : column.decimals}});
  }
  return Value::Object{{"table", table.name()},
                       {"meaning", table.meaning()},
                       {"row_count", table.row_count()},
                       {"columns", std::move(columns)}};
}

void put_table(TextBuffer& out, const Table& table, std::size_t most_cells) {
  const std::vector<Column>& columns = table.columns();
  std::string head = to_json(head_of(table));
  head.back() = ',';
  out.put(head);
  out.put(R"("rows":[)");
  const std::size_t rows = std::min(table.row_count(), most_cells / std::max<std::size_t>(columns.size(), 1));
  table.for_rows(0, rows, [&](std::size_t row, Table::RowCells cells) {
    out.put(row == 0 ? "[" : ",[");
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (index > 0) out.put(',');
      put_json_cell(out, cells[index], columns[index]);
    }
    out.put(']');
  });
  out.put("]}");
}

void put_value(TextBuffer& out, const Value& value, std::size_t most_cells) {
  if (const auto* table = std::get_if<Table>(&value.data())) return put_table(out, *table, most_cells);
  if (const auto* items = std::get_if<Value::Array>(&value.data())) {
    out.put('[');
    for (const Value& item : *items) {
      if (&item != items->data()) out.put(',');
      put_value(out, item, most_cells);
    }
    return out.put(']');
  }
  if (const auto* members = std::get_if<Value::Object>(&value.data())) {
    out.put('{');
    for (const Member& member : *members) {
      if (&member != members->data()) out.put(',');
      put_json_string(out, member.key);
      out.put(':');
      put_value(out, member.value, most_cells);
    }
    return out.put('}');
  }
  out.put(to_json(value));
}

}  // namespace

std::string packed_json(const Value& value, std::size_t most_cells) {
  std::string json;
  TextBuffer out(json);
  put_value(out, value, most_cells);
  json.resize(out.text().size());
  return json;
}

}  // namespace npuscope::report
