#include "profile/read/capture/sampling/sample_table.h"

namespace npuscope::profile::capture {

SampleTable::SampleTable(std::string name, std::string meaning, std::vector<ColumnInfo> columns)
    : name_(std::move(name)), meaning_(std::move(meaning)), columns_(std::move(columns)) {
  columns_.insert(columns_.begin(), {"Device_id", "The device, or the host"});
}

void SampleTable::add_cells(std::optional<std::uint32_t> device, const std::vector<Cell>& cells) {
  content_->cells.push_back(device ? Cell(std::int64_t{*device}) : Cell(std::string_view("host")));
  for (std::size_t index = 0; index + 1 < columns_.size(); ++index) {
    Cell& cell = content_->cells.emplace_back(cells.at(index));
    if (auto* text = std::get_if<std::string_view>(&cell))
      *text = content_->texts[content_->texts.intern(*text)];
  }
}

void SampleTable::finish(std::vector<Table>& tables) {
  const std::vector<Cell>& cells = content_->cells;
  const std::size_t width = columns_.size();
  if (cells.empty()) return;
  Table& table = tables.emplace_back(name_, meaning_, cells.size() / width).keep(content_);
  for (std::size_t column = 0; column < width; ++column) {
    std::optional<CellType> type;
    for (std::size_t place = column; place < cells.size(); place += width) {
      if (std::holds_alternative<Missing>(cells[place])) continue;
      const auto found = static_cast<CellType>(cells[place].index());
      type = type.value_or(found) == found ? found : CellType::mixed;
    }
    table.add_column(columns_[column], type.value_or(CellType::mixed),
                     [first = &cells[column], width](std::size_t row, std::span<Cell> out, TextStore&) {
                       for (Cell& cell : out) cell = first[width * row++];
                     });
  }
}

ColumnInfo measure(std::string name, std::string meaning, std::string unit) {
  return {std::move(name), std::move(meaning), std::move(unit), 3};
}

}  // namespace npuscope::profile::capture
