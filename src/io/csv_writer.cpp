#include "io/csv_writer.h"

#include <array>

#include "base/text.h"
#include "io/cell_text.h"
#include "io/table_rows.h"

namespace npuscope {

namespace {

constexpr std::uint8_t kNeedsQuotes = 1;
constexpr std::uint8_t kIsQuote = 2;
constexpr std::uint8_t kMayOpenFormula = 4;

constexpr auto kByteTraits = [] {
  std::array<std::uint8_t, 256> traits{};
  for (const unsigned char byte : std::string_view(",\"\r\n")) traits[byte] |= kNeedsQuotes;
  for (const unsigned char byte : std::string_view("=+-@ \t\r\n")) traits[byte] |= kMayOpenFormula;
  traits['"'] |= kIsQuote;
  return traits;
}();

std::uint8_t traits_of(char byte) { return kByteTraits[static_cast<unsigned char>(byte)]; }

bool is_formula(std::string_view text) {
  if (text.empty() || (traits_of(text.front()) & kMayOpenFormula) == 0) return false;
  text = trim(text);
  if (text.size() < 2 || (traits_of(text.front()) & kMayOpenFormula) == 0) return false;
  if (text.ends_with('%')) text.remove_suffix(1);
  return !parse_number<double>(text);
}

void put_text(TextBuffer& out, std::string_view text, bool literal_quotes) {
  std::uint8_t traits = 0;
  for (const char byte : text) traits |= traits_of(byte);
  const std::string_view quotes = literal_quotes ? R"(""")" : (traits & kNeedsQuotes) != 0 ? "\"" : "";
  if (!quotes.empty()) out.put(quotes);
  if (!literal_quotes && is_formula(text)) out.put('\'');
  if ((traits & kIsQuote) == 0) {
    out.put(text);
  } else {
    for (const char byte : text) {
      if (byte == '"') out.put('"');
      out.put(byte);
    }
  }
  if (!quotes.empty()) out.put(quotes);
}

}  // namespace

void write_csv(const Table& table, const Sink& sink) {
  const std::span<const Column> columns = table.columns();
  std::string storage;
  TextBuffer header(storage);
  for (const Column& column : columns) {
    put_text(header, column.name, false);
    header.put(&column == &columns.back() ? '\n' : ',');
  }
  sink(header.text());

  write_rows(table, sink, [columns](TextBuffer& out, std::size_t, Table::RowCells cells) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      if (const auto* text = std::get_if<std::string_view>(&cells[index])) {
        put_text(out, *text, columns[index].literal_quotes);
      } else {
        put_cell(out, cells[index], columns[index]);
        if (std::holds_alternative<Timestamp>(cells[index])) out.put('\t');
      }
      out.put(index + 1 == columns.size() ? '\n' : ',');
    }
  });
}

}  // namespace npuscope
