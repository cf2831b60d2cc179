#include "io/sqlite_rows.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/progress.h"

namespace npuscope::sqlite {

namespace {

// The limit of older releases of SQLite.
constexpr std::size_t kMostParameters = 999;

}  // namespace

RowWriter::RowWriter(const Database& database, std::string_view table, std::string_view columns)
    : database_(database),
      table_(quoted_name(table)),
      columns_(columns),
      width_(std::ranges::count(columns, ',') + 1),
      batch_cells_(std::max<std::size_t>(1, kMostParameters / width_) * width_) {}

void RowWriter::flush() {
  throw_if_interrupted();
  if (row_count_ == 0) database_.execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({})", table_, columns_));
  const std::size_t rows = cells_.size() / width_;
  if (!insert_ || cells_.size() != batch_cells_) {
    const std::string row = fmt::format("({})", fmt::join(std::vector(width_, '?'), ","));
    // Without a way to undo half a statement, SQLite keeps no journal for it.
    insert_ = database_.prepare(
        fmt::format("INSERT OR FAIL INTO {} VALUES {}", table_, fmt::join(std::vector(rows, row), ",")));
  }
  insert_->run(cells_);
  row_count_ += rows;
  cells_.clear();
  store_.clear();
}

std::size_t RowWriter::finish() {
  if (!cells_.empty()) flush();
  return row_count_;
}

}  // namespace npuscope::sqlite
