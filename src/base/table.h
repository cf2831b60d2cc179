#pragma once

#include <cstdint>
#include <forward_list>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "base/time.h"

namespace npuscope {

using Missing = std::monostate;
using Cell = std::variant<Missing, bool, std::int64_t, double, std::string_view, Duration, Timestamp>;

// In the order of Cell's alternatives. The cells of a `mixed` column differ in type.
enum class CellType : std::uint8_t { mixed, boolean, integer, real, text, duration, timestamp };

// Keeps computed text alive while cells refer to it.
using TextStore = std::forward_list<std::string>;

struct ColumnInfo {
  std::string name;
  std::string meaning;
  // Durations and timestamps need none: they are shown in microseconds.
  std::string unit;
  // For reals. Without it, the shortest form that reads back exactly.
  std::optional<int> decimals;
  std::string_view missing_text = "N/A";
  // The vendor's CSV files wrap shapes in a literal pair of quotes, and scripts strip them.
  bool literal_quotes = false;
};

struct Column : ColumnInfo {
  CellType type = CellType::mixed;
  // Computes the cells of consecutive rows. Any number of threads may call it at once.
  std::function<void(std::size_t first_row, std::span<Cell> cells, TextStore& store)> fill;
};

namespace detail {

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

// Text that a getter returns by value is moved into `store`; text returned by reference is viewed.
template <class T>
Cell to_cell(T&& value, TextStore& store) {
  using Plain = std::remove_cvref_t<T>;
  if constexpr (kIsOptional<Plain>) {
    return value ? to_cell(*std::forward<T>(value), store) : Cell();
  } else if constexpr (std::is_same_v<T, std::string>) {
    return std::string_view(store.emplace_front(std::forward<T>(value)));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    return std::string_view(value);
  } else if constexpr (std::is_integral_v<Plain> && !std::is_same_v<Plain, bool>) {
    return static_cast<std::int64_t>(value);
  } else if constexpr (std::is_floating_point_v<Plain>) {
    return static_cast<double>(value);
  } else {
    return value;
  }
}

template <class T>
constexpr CellType cell_type() {
  if constexpr (kIsOptional<T>) return cell_type<typename T::value_type>();
  if constexpr (std::is_same_v<T, bool>) return CellType::boolean;
  if constexpr (std::is_integral_v<T>) return CellType::integer;
  if constexpr (std::is_floating_point_v<T>) return CellType::real;
  if constexpr (std::is_convertible_v<T, std::string_view>) return CellType::text;
  if constexpr (std::is_same_v<T, Duration>) return CellType::duration;
  if constexpr (std::is_same_v<T, Timestamp>) return CellType::timestamp;
  return CellType::mixed;
}

}  // namespace detail

// Named columns whose cells are computed when a writer asks, so a table costs no memory of its own.
// It may outlive the command that made it: getters capture what they read by value or shared_ptr.
class Table {
 public:
  Table(std::string name, std::string meaning, std::size_t row_count);

  // `get(row)` returns a number, text, bool, Duration or Timestamp, an optional one, or a Cell.
  template <class Get>
  Table& add(ColumnInfo info, Get get) {
    using Result = std::remove_cvref_t<std::invoke_result_t<const Get&, std::size_t>>;
    add_column(std::move(info), detail::cell_type<Result>(),
               [get = std::move(get)](std::size_t row, std::span<Cell> cells, TextStore& store) {
                 for (Cell& cell : cells) cell = detail::to_cell(get(row++), store);
               });
    return *this;
  }
  void add_column(ColumnInfo info, CellType type, decltype(Column::fill) fill);

  // Keeps `owner` alive as long as any copy of the table, for getters that hold plain pointers into it.
  Table& keep(std::shared_ptr<const void> owner);

  const std::string& name() const { return name_; }
  const std::string& meaning() const { return meaning_; }
  std::size_t row_count() const { return row_count_; }
  const std::vector<Column>& columns() const { return columns_; }

  // The named columns of the first rows.
  Table head(std::size_t rows, const std::vector<std::string_view>& names = {}) const;

  // Calls `visit(row, cells)` for each row of a range, with one cell for each column.
  template <class Visit>
  void for_rows(std::size_t begin, std::size_t end, Visit visit) const {
    std::vector<Cell> cells(columns_.size() * kBatchRows);
    for (; begin < end; begin += kBatchRows) {
      const std::size_t rows = std::min(kBatchRows, end - begin);
      TextStore store;
      for (std::size_t index = 0; index < columns_.size(); ++index) {
        columns_[index].fill(begin, {&cells[index * kBatchRows], rows}, store);
      }
      for (std::size_t row = 0; row < rows; ++row) visit(begin + row, RowCells{cells.data() + row});
    }
  }

  struct RowCells {
    const Cell* first;
    const Cell& operator[](std::size_t column) const { return first[column * kBatchRows]; }
  };

 private:
  // Few enough for a wide table's batch to stay in the first-level cache.
  static constexpr std::size_t kBatchRows = 27;

  std::string name_;
  std::string meaning_;
  std::size_t row_count_;
  std::vector<Column> columns_;
  std::vector<std::shared_ptr<const void>> owners_;
};

// Builds a table over a vector of structs. Getters take a row, or are pointers to its members.
template <class Row>
class TableOf {
 public:
  TableOf(std::string name, std::string meaning, std::shared_ptr<const std::vector<Row>> rows)
      : table_(std::move(name), std::move(meaning), rows->size()), rows_(rows->data()) {
    table_.keep(std::move(rows));
  }
  TableOf(std::string name, std::string meaning, std::vector<Row> rows)
      : TableOf(std::move(name), std::move(meaning),
                std::make_shared<const std::vector<Row>>(std::move(rows))) {}

  template <class Get>
  TableOf& add(ColumnInfo info, Get get) {
    table_.add(std::move(info), [rows = rows_, get = std::move(get)](std::size_t row) -> decltype(auto) {
      return std::invoke(get, rows[row]);
    });
    return *this;
  }

  Table& table() { return table_; }

 private:
  Table table_;
  const Row* rows_;
};

}  // namespace npuscope
