#pragma once

#include <filesystem>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/losses.h"
#include "base/mapped_file.h"
#include "io/csv_row.h"

namespace npuscope {

// What names are compared by: "Start Time(us)" and "start_time (US)" both give "starttimeus".
std::string column_key(std::string_view name);

// A CSV file as a program wrote it, or as a spreadsheet or an editor saved it again: with a byte-order
// mark, any line ends, semicolons or tabs, decimal commas, a title above the header, or blank rows.
class CsvFile {
 public:
  using Names = std::initializer_list<std::string_view>;

  // The header is the first row that has one of `landmarks` among several cells.
  // Throws an input error if there is none.
  CsvFile(const std::filesystem::path& path, Names landmarks);

  const std::vector<std::string>& names() const { return names_; }
  // The column with the first of these names that the file has, else `kNoColumn`.
  std::size_t find(Names spellings) const;
  // Likewise, but throws an input error.
  std::size_t require(Names spellings) const;

  // Reads the rows in parallel into consecutive pieces, whose bounds do not depend on the threads.
  // `take(piece, row)` returns false for a malformed row, as a row with too few or too many cells is.
  // Those become a loss that `affects` the named results.
  template <class Piece, class Take>
  std::vector<Piece> read_pieces(Losses& losses, std::string_view affects, Take take) const {
    std::vector<Piece> pieces(piece_count());
    scan_pieces(losses, affects, [&](std::size_t index) -> RowTaker {
      pieces[index] = Piece();
      return [&take, &piece = pieces[index]](const CsvRow& row) { return take(piece, row); };
    });
    return pieces;
  }

  // Calls `take(row)` in order, on this thread.
  using RowTaker = std::function<bool(const CsvRow&)>;
  void for_each_row(Losses& losses, std::string_view affects, const RowTaker& take) const;

 private:
  struct Stretch {
    std::size_t begin = 0;
    std::size_t end = 0;
    std::size_t malformed = 0;
    std::size_t first_malformed = 0;
  };

  bool find_header(Names landmarks);
  std::size_t piece_count() const;
  bool fits_header(const CsvRow& row) const;
  bool is_filler(const CsvRow& row) const;
  // Takes the rows that start from `begin` and before `limit`.
  Stretch scan_rows(std::size_t begin, std::size_t limit, const RowTaker& take) const;
  void scan_pieces(Losses& losses, std::string_view affects,
                   const std::function<RowTaker(std::size_t)>& start_piece) const;
  void report(const Stretch& stretch, Losses& losses, std::string_view affects) const;

  std::filesystem::path path_;
  MappedFile file_;
  // The text of a UTF-16 file.
  std::vector<char> converted_;
  std::string_view text_;
  CsvDialect dialect_;
  std::vector<std::string> names_;
  std::size_t first_row_ = 0;
};

}  // namespace npuscope
