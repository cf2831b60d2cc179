#pragma once

#include <cstdint>
#include <forward_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace npuscope {

struct CsvDialect {
  char separator = ',';
  char line_end = '\n';
  char decimal_mark = '.';
};

// The index of a column that a file lacks. Its cells are all empty.
inline constexpr std::size_t kNoColumn = std::numeric_limits<std::size_t>::max();

// The cells of one row. Views last until the next row is scanned.
class CsvRow {
 public:
  explicit CsvRow(CsvDialect dialect) : dialect_(dialect) {}

  // Splits the row that `rest` starts with, and returns its length with the line end.
  std::size_t scan(std::string_view rest);
  std::size_t size() const { return size_; }
  // A quote was still open at the end of the text.
  bool is_unclosed() const { return is_unclosed_; }

  // The cells from `first` to `last` as the file spells them, which makes a cheap key.
  std::string_view raw(std::size_t first, std::size_t last) const {
    if (last >= size_) return {};
    return {begin_ + starts_[first], starts_[last + 1] - starts_[first] - 1};
  }
  std::string_view raw(std::size_t column) const { return raw(column, column); }

  // Without quoting, blanks around it, or the apostrophe that guards against a formula.
  std::string_view text(std::size_t column) const;
  // Empty, or "N/A".
  bool is_missing(std::size_t column) const;

  // These give nothing for a cell that is missing or no such number. An integer may be written "3.0".
  std::optional<std::int64_t> integer(std::size_t column) const;
  std::optional<double> real(std::size_t column) const;
  // Exact, from a cell in microseconds.
  std::optional<Nanos> microseconds(std::size_t column) const;

 private:
  // With a point for its decimal mark and no grouping of digits.
  std::string_view number_text(std::size_t column) const;
  std::optional<std::int64_t> scaled(std::size_t column, int decimals) const;

  CsvDialect dialect_;
  const char* begin_ = nullptr;
  // One more than the cells: the last is where a further cell would start.
  std::vector<std::size_t> starts_;
  std::size_t size_ = 0;
  bool is_unclosed_ = false;
  mutable std::forward_list<std::string> rewritten_;
};

}  // namespace npuscope
