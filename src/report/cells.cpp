#include "report/cells.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace npuscope::report {

std::vector<Value> cells_of(const Value& table, std::string_view column) {
  const auto* whole = std::get_if<Table>(&table.data());
  if (whole == nullptr) return {};
  const auto found = std::ranges::find(whole->columns(), column, &Column::name);
  if (found == whole->columns().end()) return {};
  std::vector<Cell> cells(whole->row_count());
  TextStore store;
  found->fill(0, cells, store);
  std::vector<Value> values;
  values.reserve(cells.size());
  for (const Cell& cell : cells) {
    std::visit(
        [&]<class Held>(const Held& held) {
          if constexpr (std::is_same_v<Held, Missing>) {
            values.emplace_back();
          } else {
            values.emplace_back(held);
          }
        },
        cell);
  }
  return values;
}

Table rows_with(const Value& table, std::string_view column, std::optional<std::int64_t> wanted) {
  const auto& whole = std::get<Table>(table.data());
  const std::vector<Value> cells = cells_of(table, column);
  const auto is_wanted = [&](const Value& cell) { return cell.integer() == wanted; };
  const auto first = std::ranges::find_if(cells, is_wanted);
  Table part(whole.name(), whole.meaning(), std::find_if_not(first, cells.end(), is_wanted) - first);
  for (const Column& source : whole.columns()) {
    part.add_column(
        static_cast<const ColumnInfo&>(source), source.type,
        [fill = source.fill, skipped = first - cells.begin()](
            std::size_t row, std::span<Cell> out, TextStore& store) { fill(skipped + row, out, store); });
  }
  return part.keep(std::make_shared<Table>(whole));
}

double rounded(double number, int digits) {
  return parse_number<double>(fmt::format("{:.{}g}", number, digits)).value_or(number);
}

}  // namespace npuscope::report
