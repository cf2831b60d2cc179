#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/sqlite.h"

namespace npuscope::sqlite {

// Fills a table of a given schema, many rows to a statement. The table is made with its first row.
class RowWriter {
 public:
  // `columns` is as in CREATE TABLE: "id INTEGER PRIMARY KEY, value TEXT".
  RowWriter(const Database& database, std::string_view table, std::string_view columns);

  // A value for each column, of any type that a table's getter may return. Viewed text must last until
  // `finish`.
  template <class... Values>
  void add(Values&&... values) {
    (cells_.push_back(detail::to_cell(std::forward<Values>(values), store_)), ...);
    if (cells_.size() >= batch_cells_) flush();
  }

  // Returns the number of rows.
  std::size_t finish();

 private:
  void flush();

  const Database& database_;
  std::string table_;
  std::string columns_;
  std::size_t width_;
  std::size_t batch_cells_;
  std::size_t row_count_ = 0;
  std::vector<Cell> cells_;
  TextStore store_;
  std::optional<Statement> insert_;
};

}  // namespace npuscope::sqlite
