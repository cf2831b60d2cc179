#include "io/csv_reader.h"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"

namespace npuscope {

namespace {

constexpr std::size_t kPieceBytes = 4 << 20;
// The header, and the evidence for the decimal mark, are looked for this far.
constexpr std::size_t kSampleBytes = 64 << 10;
constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

std::vector<char> from_utf16(std::string_view bytes, const std::filesystem::path& path) {
  std::vector<char> text(bytes.size() / 2 * 3);
  char* in = const_cast<char*>(bytes.data());
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv_t converter = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    ::iconv(converter, &in, &in_left, &out, &out_left);
    ::iconv_close(converter);
  }
  if (in_left != 0) throw input_error(path, "cannot be read as UTF-16; save it as UTF-8");
  text.resize(text.size() - out_left);
  return text;
}

// The last mark in a cell that has nothing but digits and marks.
char decimal_mark_of(std::string_view cell) {
  const std::size_t last = cell.find_last_of(".,");
  const bool is_number = cell.find_first_not_of("0123456789.,-") == std::string_view::npos;
  if (!is_number || last == std::string_view::npos || cell.find(cell[last]) != last) return 0;
  return cell[last];
}

char guess_decimal_mark(std::string_view sample, CsvDialect dialect) {
  std::size_t points = 0;
  std::size_t commas = 0;
  for (CsvRow row(dialect); !sample.empty();) {
    sample.remove_prefix(row.scan(sample));
    for (std::size_t column = 0; column < row.size(); ++column) {
      const char mark = decimal_mark_of(row.text(column));
      points += mark == '.' && !contains(row.raw(column), "\t");
      commas += mark == ',';
    }
    if (dialect.separator == ',' && points > 0) return '.';
  }
  return commas > points ? ',' : '.';
}

}  // namespace

std::string column_key(std::string_view name) {
  std::string key = to_lower(name);
  std::erase_if(key,
                [](char letter) { return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'); });
  return key;
}

CsvFile::CsvFile(const std::filesystem::path& path, Names landmarks)
    : path_(path), file_(path), text_(file_.bytes()) {
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    converted_ = from_utf16(text_, path);
    text_ = {converted_.data(), converted_.size()};
  }
  if (text_.empty()) throw input_error(path, "is empty");
  if (!contains(text_.substr(0, kSampleBytes), "\n")) dialect_.line_end = '\r';
  if (!find_header(landmarks)) {
    throw input_error(path, fmt::format("has no header with a column \"{}\"", *landmarks.begin()));
  }
  dialect_.decimal_mark = guess_decimal_mark(text_.substr(first_row_, kSampleBytes), dialect_);
}

bool CsvFile::find_header(Names landmarks) {
  std::size_t offset = text_.starts_with(kUtf8Mark) ? kUtf8Mark.size() : 0;
  for (; offset < std::min(text_.size(), kSampleBytes); offset = first_row_) {
    const std::string_view rest = text_.substr(offset, kSampleBytes);
    const std::string_view line = rest.substr(0, rest.find(dialect_.line_end));
    first_row_ = std::min(offset + line.size() + 1, text_.size());
    for (const char separator : {',', ';', '\t', '|'}) {
      dialect_.separator = separator;
      CsvRow row(dialect_);
      row.scan(line);
      names_.clear();
      for (std::size_t column = 0; column < row.size(); ++column) names_.emplace_back(row.text(column));
      while (!names_.empty() && names_.back().empty()) names_.pop_back();
      if (names_.size() > 1 && find(landmarks) != kNoColumn) return true;
    }
  }
  return false;
}

std::size_t CsvFile::find(Names spellings) const {
  for (const std::string_view spelling : spellings) {
    const auto found = std::ranges::find(names_, column_key(spelling), column_key);
    if (found != names_.end()) return found - names_.begin();
  }
  return kNoColumn;
}

std::size_t CsvFile::require(Names spellings) const {
  const std::size_t column = find(spellings);
  if (column == kNoColumn) throw input_error(path_, fmt::format("has no column \"{}\"", *spellings.begin()));
  return column;
}

bool CsvFile::fits_header(const CsvRow& row) const {
  for (std::size_t column = names_.size(); column < row.size(); ++column) {
    if (!row.text(column).empty()) return false;
  }
  return row.size() >= names_.size() && !row.is_unclosed();
}

// A blank row, or the header again where files were joined.
bool CsvFile::is_filler(const CsvRow& row) const {
  const bool is_header = row.size() >= names_.size() && row.raw(1).size() >= names_[1].size() &&
                         row.text(1) == names_[1] && row.text(0).ends_with(names_[0]);
  if (is_header) return true;
  if (!row.raw(0).empty() && row.raw(0).front() > '"') return false;
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (!row.text(column).empty()) return false;
  }
  return true;
}

CsvFile::Stretch CsvFile::scan_rows(std::size_t begin, std::size_t limit, const RowTaker& take) const {
  Stretch stretch{begin, begin};
  for (CsvRow row(dialect_); stretch.end < limit;) {
    const std::string_view rest = text_.substr(stretch.end);
    std::size_t length = row.scan(rest);
    if (!is_filler(row) && !(fits_header(row) && take(row))) {
      if (stretch.malformed++ == 0) stretch.first_malformed = stretch.end;
      // A stray quote must not take the rows after it along.
      length = std::min(length - 1, rest.find(dialect_.line_end)) + 1;
    }
    stretch.end += length;
  }
  if (converted_.empty() && text_.size() > kPieceBytes) file_.release(begin, stretch.end - begin);
  return stretch;
}

std::size_t CsvFile::piece_count() const {
  return (text_.size() - first_row_ + kPieceBytes - 1) / kPieceBytes;
}

void CsvFile::scan_pieces(Losses& losses, std::string_view affects,
                          const std::function<RowTaker(std::size_t)>& start_piece) const {
  const auto bound = [&](std::size_t piece) {
    return std::min(first_row_ + piece * kPieceBytes, text_.size());
  };
  std::vector<Stretch> stretches(piece_count());
  Progress progress("reading " + path_.filename().string(), stretches.size());
  parallel_for(stretches.size(), [&](std::size_t piece) {
    const std::size_t line_end = text_.find(dialect_.line_end, bound(piece) - 1);
    stretches[piece] =
        scan_rows(std::min(line_end, text_.size() - 1) + 1, bound(piece + 1), start_piece(piece));
    if (stretches.size() > 1) progress.advance();
  });

  // Each piece took its first line end for the end of a row. One inside quotes means reading it again.
  Stretch whole{first_row_, first_row_};
  for (std::size_t piece = 0; piece < stretches.size(); ++piece) {
    Stretch& stretch = stretches[piece];
    if (stretch.begin != whole.end) stretch = scan_rows(whole.end, bound(piece + 1), start_piece(piece));
    if (whole.malformed == 0) whole.first_malformed = stretch.first_malformed;
    whole.malformed += stretch.malformed;
    whole.end = stretch.end;
  }
  report(whole, losses, affects);
}

void CsvFile::for_each_row(Losses& losses, std::string_view affects, const RowTaker& take) const {
  report(scan_rows(first_row_, text_.size(), take), losses, affects);
}

void CsvFile::report(const Stretch& stretch, Losses& losses, std::string_view affects) const {
  if (stretch.malformed == 0) return;
  const std::string_view before = text_.substr(0, stretch.first_malformed);
  losses.add({.kind = "malformed_row",
              .count = stretch.malformed,
              .unit = "row",
              .file = path_,
              .offset = stretch.first_malformed,
              .detail = fmt::format("cut or malformed, {}on line {}", stretch.malformed > 1 ? "first " : "",
                                    std::ranges::count(before, dialect_.line_end) + 1),
              .affects = std::string(affects)});
}

}  // namespace npuscope
