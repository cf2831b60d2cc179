#include "io/xlsx_writer.h"

#include <fmt/core.h>
#include <xlsxwriter.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <set>

#include "base/error.h"
#include "base/progress.h"
#include "base/shortened.h"
#include "base/text.h"
#include "io/cell_text.h"
#include "io/json_reader.h"

namespace npuscope {

namespace {

namespace fs = std::filesystem;

constexpr std::int64_t kLargestExactInteger = 999'999'999'999'999;
constexpr std::size_t kLongestText = 32'767;
constexpr std::size_t kNarrowestColumn = 12;
constexpr std::size_t kTextColumnWidth = 28;
// Past this many cells a sheet's XML may outgrow the 4 GiB of a plain zip member.
constexpr std::size_t kCellsThatNeedZip64 = 20'000'000;

// Valid UTF-8 of at most `limit` bytes, which is all that a workbook can hold.
std::string fitted(std::string_view text, std::size_t limit) {
  std::string fit(text);
  if (!is_utf8(fit)) std::ranges::replace_if(fit, [](unsigned char byte) { return byte >= 0x80; }, '?');
  std::ranges::replace(fit, '\0', ' ');
  return shortened(fit, limit);
}

std::optional<double> as_number(const Cell& cell, const ColumnInfo& column) {
  if (const auto* duration = std::get_if<Duration>(&cell)) return to_us(duration->ns);
  if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    const bool is_exact = *integer >= -kLargestExactInteger && *integer <= kLargestExactInteger;
    return is_exact ? std::optional(static_cast<double>(*integer)) : std::nullopt;
  }
  const auto* real = std::get_if<double>(&cell);
  if (real == nullptr || !std::isfinite(*real)) return std::nullopt;
  char digits[kLongestNumber];
  return parse_number<double>({digits, write_real(digits, *real, column.decimals)});
}

class Workbook {
 public:
  Workbook(fs::path path, const fs::path& staged, bool is_large)
      : path_(std::move(path)), folder_(fs::absolute(staged).parent_path()) {
    // Rows are spooled beside the output, since the system's temporary folder is often small.
    lxw_workbook_options options{.constant_memory = 1, .tmpdir = folder_.data(), .use_zip64 = is_large};
    book_.reset(workbook_new_opt(staged.c_str(), &options));
    if (!book_) check(LXW_ERROR_MEMORY_MALLOC_FAILED);
    bold_ = workbook_add_format(book_.get());
    format_set_bold(bold_);
  }

  void add_sheet(const Table& table, std::size_t begin, std::size_t end, Progress& progress) {
    lxw_worksheet* sheet = workbook_add_worksheet(book_.get(), unused_name(table.name()).c_str());
    if (sheet == nullptr) check(LXW_ERROR_CREATING_TMPFILE);
    const auto& columns = table.columns();
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const Column& column = columns[index];
      const bool is_wide = column.type == CellType::text || column.type == CellType::timestamp;
      const std::size_t width =
          std::max(column.name.size() + 2, is_wide ? kTextColumnWidth : kNarrowestColumn);
      check(worksheet_set_column(sheet, index, index, static_cast<double>(width), nullptr));
      check(worksheet_write_string(sheet, 0, index, fitted(column.name, kLongestText).c_str(), bold_));
    }
    worksheet_freeze_panes(sheet, 1, 0);
    table.for_rows(begin, end, [&](std::size_t row, Table::RowCells cells) {
      for (std::size_t index = 0; index < columns.size(); ++index) {
        check(write_cell(sheet, row - begin + 1, index, cells[index], columns[index]));
      }
      throw_if_interrupted();
      progress.advance();
    });
  }

  void close() { check(workbook_close(book_.release())); }

 private:
  void check(lxw_error error) const {
    if (error == LXW_NO_ERROR) return;
    throw Error(ErrorKind::output,
                fmt::format("{}: cannot write it: {}", path_.native(), lxw_strerror(error)));
  }

  lxw_error write_cell(lxw_worksheet* sheet, lxw_row_t row, lxw_col_t index, const Cell& cell,
                       const ColumnInfo& column) {
    if (const auto number = as_number(cell, column)) {
      return worksheet_write_number(sheet, row, index, *number, nullptr);
    }
    if (const auto* flag = std::get_if<bool>(&cell))
      return worksheet_write_boolean(sheet, row, index, *flag, nullptr);
    TextBuffer out(scratch_);
    put_cell(out, cell, column);
    if (out.text().empty()) return LXW_NO_ERROR;
    return worksheet_write_string(sheet, row, index, fitted(out.text(), kLongestText).c_str(), nullptr);
  }

  // Sheet names are short, lack some characters, and must differ in more than letter case.
  std::string unused_name(std::string_view wanted) {
    std::string name(wanted.empty() ? "Sheet" : wanted);
    std::ranges::replace_if(
        name,
        [](char byte) {
          return static_cast<unsigned char>(byte) < 0x20 || contains("[]:*?/\\'", {&byte, 1});
        },
        '_');
    for (int copy = 1;; ++copy) {
      const std::string suffix = copy == 1 ? "" : fmt::format(" ({})", copy);
      std::string candidate = fitted(name, LXW_SHEETNAME_MAX - suffix.size()) + suffix;
      std::ranges::replace(candidate, '?', '_');
      if (names_.insert(to_lower(candidate)).second) return candidate;
    }
  }

  fs::path path_;
  std::string folder_;
  std::unique_ptr<lxw_workbook, decltype(&lxw_workbook_free)> book_{nullptr, lxw_workbook_free};
  lxw_format* bold_ = nullptr;
  // Excel keeps "History" for itself.
  std::set<std::string> names_{"history"};
  std::string scratch_;
};

}  // namespace

void write_xlsx_file(OutputSet& outputs, const fs::path& path, const std::vector<Table>& tables,
                     std::size_t rows_in_a_sheet) {
  std::size_t rows = 0;
  std::size_t cells = 0;
  for (const Table& table : tables) {
    rows += table.row_count();
    cells += table.row_count() * table.columns().size();
  }
  Progress progress("writing " + path.filename().native(), rows);
  Workbook workbook(path, outputs.stage(path), cells > kCellsThatNeedZip64);
  for (const Table& table : tables) {
    for (std::size_t begin = 0; begin == 0 || begin < table.row_count(); begin += rows_in_a_sheet) {
      workbook.add_sheet(table, begin, std::min(begin + rows_in_a_sheet, table.row_count()), progress);
    }
  }
  workbook.close();
}

}  // namespace npuscope
