#include "io/csv_row.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/text.h"
#include "io/byte_masks.h"
#include "io/decimal_text.h"

namespace npuscope {

namespace {

bool groups_thousands(std::string_view number, char mark) {
  const std::size_t first = number.find(mark);
  const std::size_t sign = number.starts_with('-') ? 1 : 0;
  if (first == std::string_view::npos || first <= sign || first > sign + 3 || number[sign] == '0')
    return false;
  for (number.remove_prefix(first); number.starts_with(mark); number.remove_prefix(4)) {
    if (number.size() < 4 || !std::ranges::all_of(number.substr(1, 3), is_digit)) return false;
  }
  return number.empty() || !is_digit(number.front());
}

// Digits with at most one point, and few enough for a double to hold them and their power of ten exactly.
std::optional<double> parse_short_real(std::string_view text) {
  constexpr std::array kPowersOfTen{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (text.empty() || text.size() > kPowersOfTen.size() || !is_digit(text.front())) return std::nullopt;
  std::int64_t digits = 0;
  std::size_t decimals = 0;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (is_digit(text[index])) {
      digits = digits * 10 + (text[index] - '0');
    } else if (text[index] == '.' && decimals == 0) {
      decimals = text.size() - 1 - index;
    } else {
      return std::nullopt;
    }
  }
  return static_cast<double>(digits) / kPowersOfTen[decimals];
}

}  // namespace

std::size_t CsvRow::scan(std::string_view rest) {
  begin_ = rest.data();
  rewritten_.clear();
  std::size_t count = 1;
  std::size_t length = rest.size();
  std::uint64_t quoted = 0;
  for (std::size_t offset = 0; offset < length; offset += ByteBlock::kSize) {
    const ByteBlock block(rest.substr(offset));
    quoted = between_pairs(block.equal('"'), quoted);
    std::uint64_t separators = block.equal(dialect_.separator) & ~quoted;
    if (const std::uint64_t line_ends = block.equal(dialect_.line_end) & ~quoted; line_ends != 0) {
      length = offset + std::countr_zero(line_ends);
      separators &= line_ends ^ (line_ends - 1);
      quoted = 0;
    }
    if (starts_.size() <= count + ByteBlock::kSize) starts_.resize(2 * (count + ByteBlock::kSize));
    std::size_t* const starts = starts_.data();
    for (; separators != 0; separators &= separators - 1) {
      starts[count++] = offset + std::countr_zero(separators) + 1;
    }
  }
  if (starts_.empty()) starts_.resize(2);
  is_unclosed_ = quoted != 0;
  size_ = count;
  starts_[count] = length + (rest.substr(0, length).ends_with('\r') ? 0 : 1);
  return std::min(length + 1, rest.size());
}

std::string_view CsvRow::text(std::size_t column) const {
  std::string_view cell = trim(raw(column));
  if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') {
    cell = cell.substr(1, cell.size() - 2);
    if (contains(cell, "\"")) {
      std::string& plain = rewritten_.emplace_front();
      for (std::size_t index = 0; index < cell.size(); ++index) {
        plain += cell[index];
        if (cell.substr(index).starts_with(R"("")")) ++index;
      }
      cell = plain;
    }
    cell = trim(cell);
  }
  if (cell.starts_with('\'') && trim(cell.substr(1)).find_first_of("=+-@") == 0) cell = trim(cell.substr(1));
  return cell;
}

bool CsvRow::is_missing(std::size_t column) const {
  const std::string_view cell = text(column);
  return cell.empty() || cell == "N/A" || cell == "n/a" || cell == "#N/A";
}

std::string_view CsvRow::number_text(std::size_t column) const {
  std::string& number = rewritten_.emplace_front(text(column));
  // Blanks, apostrophes and no-break spaces can only group digits, or set off a percent sign.
  for (const std::string_view gap : {" ", "'", "\u00A0", "\u202F"}) {
    for (std::size_t at = number.find(gap); at != std::string::npos; at = number.find(gap, at)) {
      const char next = number[at + gap.size()];
      if (!is_digit(next) && next != '%') break;
      number.erase(at, gap.size());
    }
  }
  // A cell that ends in a tab is text to a spreadsheet, and so keeps the point that it came with.
  const bool kept_as_text = contains(raw(column), "\t") && !contains(number, ",");
  const char grouping = dialect_.decimal_mark == ',' && !kept_as_text ? '.' : ',';
  if (groups_thousands(number, grouping)) std::erase(number, grouping);
  std::ranges::replace(number, ',', '.');
  return number;
}

std::optional<std::int64_t> CsvRow::scaled(std::size_t column, int decimals) const {
  std::string_view cell = raw(column);
  if (cell.empty() || cell == "N/A") return std::nullopt;
  if (dialect_.decimal_mark == '.') {
    if (cell.ends_with('\t')) cell.remove_suffix(1);
    if (const auto number = parse_scaled(cell, decimals)) return number;
  }
  return parse_scaled(number_text(column), decimals);
}

std::optional<Nanos> CsvRow::microseconds(std::size_t column) const { return scaled(column, 3); }

std::optional<std::int64_t> CsvRow::integer(std::size_t column) const {
  const std::string_view cell = raw(column);
  if (cell.empty() || cell == "N/A") return std::nullopt;
  if (const auto plain = parse_number<std::int64_t>(cell)) return plain;
  const auto whole = scaled(column, 0);
  return whole && real(column) == static_cast<double>(*whole) ? whole : std::nullopt;
}

std::optional<double> CsvRow::real(std::size_t column) const {
  const std::string_view cell = raw(column);
  if (dialect_.decimal_mark == '.') {
    if (const auto number = parse_short_real(cell)) return number;
    if (const auto number = parse_number<double>(cell)) return number;
  }
  if (cell.empty() || cell == "N/A") return std::nullopt;
  std::string_view number = number_text(column);
  if (number.starts_with('+')) number.remove_prefix(1);
  // A spreadsheet's percent format shows 0.453 as "45.3%". Dividing by 100 would round twice.
  if (number.ends_with('%'))
    return parse_number<double>(std::string(number.substr(0, number.size() - 1)) + "e-2");
  return parse_number<double>(number);
}

}  // namespace npuscope
