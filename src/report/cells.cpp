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

double rounded(double number, int digits) {
  return parse_number<double>(fmt::format("{:.{}g}", number, digits)).value_or(number);
}

}  // namespace npuscope::report
