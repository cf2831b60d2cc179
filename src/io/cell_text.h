#pragma once

#include "base/table.h"
#include "io/number_text.h"
#include "io/text_buffer.h"

namespace npuscope {

// Appends a cell as plain text. Formats that quote text or spell a type their own way catch those first.
inline void put_cell(TextBuffer& out, const Cell& cell, const ColumnInfo& column) {
  char* const next = out.reserve(kLongestNumber);
  if (const auto* real = std::get_if<double>(&cell)) {
    out.advance_to(write_real(next, *real, column.decimals));
  } else if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    out.advance_to(write_integer(next, *integer));
  } else if (const auto* duration = std::get_if<Duration>(&cell)) {
    out.advance_to(write_microseconds(next, duration->ns));
  } else if (const auto* timestamp = std::get_if<Timestamp>(&cell)) {
    out.advance_to(write_microseconds(next, timestamp->ns));
  } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
    out.put(*text);
  } else if (const auto* flag = std::get_if<bool>(&cell)) {
    out.put(*flag ? "True" : "False");
  } else {
    out.put(column.missing_text);
  }
}

}  // namespace npuscope
