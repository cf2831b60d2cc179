#include "base/table.h"

#include <algorithm>

namespace npuscope {

Table::Table(std::string name, std::string meaning, std::size_t row_count)
    : name_(std::move(name)), meaning_(std::move(meaning)), row_count_(row_count) {}

void Table::add_column(ColumnInfo info, CellType type, decltype(Column::fill) fill) {
  if (type == CellType::duration || type == CellType::timestamp) info.unit = "us";
  columns_.push_back({std::move(info), type, std::move(fill)});
}

Table& Table::keep(std::shared_ptr<const void> owner) {
  owners_.push_back(std::move(owner));
  return *this;
}

Table Table::head(std::size_t rows, const std::vector<std::string_view>& names) const {
  Table part = *this;
  part.row_count_ = std::min(rows, row_count_);
  if (!names.empty()) {
    std::erase_if(part.columns_, [&](const Column& column) {
      return std::find(names.begin(), names.end(), column.name) == names.end();
    });
  }
  return part;
}

}  // namespace npuscope
