#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/text.h"
#include "io/cell_text.h"

namespace npuscope::cli {

namespace {

constexpr std::size_t kLossesShown = 20;

std::string_view style_of(Tone tone) {
  switch (tone) {
    case Tone::heading:
      return "1";
    case Tone::quiet:
      return "2";
    case Tone::good:
      return "32";
    case Tone::warning:
      return "33";
    case Tone::bad:
      return "1;31";
    case Tone::plain:
      break;
  }
  return "";
}

// Shortest exact forms are for files; people get six digits, or decimals that line up.
std::string readable(const Cell& cell, const Column& column) {
  if (const auto* real = std::get_if<double>(&cell); real != nullptr && std::isfinite(*real)) {
    if (column.decimals) return fmt::format("{:.{}f}", *real, *column.decimals);
    // Microseconds since the epoch would be useless with an exponent.
    const bool is_large = std::abs(*real) >= 1e6 && std::abs(*real) < 1e16;
    return is_large ? fmt::format("{:.1f}", *real) : fmt::format("{:.6g}", *real);
  }
  std::string storage;
  TextBuffer out(storage);
  put_cell(out, cell, column);
  std::string text(out.text());
  std::ranges::replace(text, '\n', ' ');
  return text;
}

std::size_t width_of(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string render_table(const Table& table, bool colour) {
  const auto& columns = table.columns();
  std::vector<std::vector<std::string>> rows(1);
  for (const Column& column : columns) rows[0].push_back(column.name);
  table.for_rows(0, table.row_count(), [&](std::size_t, Table::RowCells cells) {
    auto& row = rows.emplace_back();
    for (std::size_t index = 0; index < columns.size(); ++index) {
      row.push_back(readable(cells[index], columns[index]));
    }
  });
  std::vector<std::size_t> widths(columns.size());
  for (const auto& row : rows) {
    for (std::size_t index = 0; index < row.size(); ++index) {
      widths[index] = std::max(widths[index], width_of(row[index]));
    }
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t index = 0; index < row.size(); ++index) {
      const std::string padding(widths[index] - width_of(row[index]), ' ');
      line += "  ";
      line += columns[index].type == CellType::text ? row[index] + padding : padding + row[index];
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += render_line({line, &row == rows.data() ? Tone::quiet : Tone::plain}, colour);
  }
  return text;
}

}  // namespace

bool wants_colour(int descriptor) {
  const char* refusal = std::getenv("NO_COLOR");
  return ::isatty(descriptor) != 0 && (refusal == nullptr || *refusal == '\0');
}

std::string render_line(const Line& line, bool colour) {
  std::string text = line.text;
  std::ranges::replace_if(
      text, [](unsigned char byte) { return (byte < 0x20 && byte != '\n') || byte == 0x7F; }, ' ');
  const std::string_view style = colour ? style_of(line.tone) : "";
  return style.empty() ? text + '\n' : fmt::format("\033[{}m{}\033[0m\n", style, text);
}

std::string render_page(const Answer& answer, bool colour) {
  std::string text;
  for (const auto& block : answer.page) {
    if (const auto* line = std::get_if<Line>(&block)) {
      if (line->tone == Tone::heading && !text.empty()) text += '\n';
      text += render_line(*line, colour);
    } else {
      text += render_table(std::get<Table>(block), colour);
    }
  }
  return text;
}

std::string render_losses(const Losses& losses, bool colour) {
  if (losses.empty()) return "";
  const auto& entries = losses.entries();
  std::string text = render_line({"\nPart of the input was lost:", Tone::warning}, colour);
  for (const Loss& loss : std::span(entries).first(std::min(entries.size(), kLossesShown))) {
    const std::string amount =
        loss.unit.empty() ? with_thousands(loss.count) : counted(loss.count, loss.unit);
    text += render_line({fmt::format("  {} ({}): {}", loss.kind, amount, loss.detail)}, colour);
    std::string place = loss.file;
    if (loss.offset) place += fmt::format(" at byte {}", *loss.offset);
    if (!loss.affects.empty()) place += (place.empty() ? "affects " : "; affects ") + loss.affects;
    if (!place.empty()) text += render_line({"    " + place, Tone::quiet}, colour);
  }
  if (entries.size() > kLossesShown) {
    text += fmt::format("  and {} more; --json lists them all\n", entries.size() - kLossesShown);
  }
  return text;
}

}  // namespace npuscope::cli
