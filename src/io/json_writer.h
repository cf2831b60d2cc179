#pragma once

#include "base/value.h"
#include "io/text_buffer.h"

namespace npuscope {

// Strict JSON. A table is an array with an object for each row, times are microseconds, and a real that
// is not finite is the string "nan", "inf" or "-inf".
void write_json(const Value& value, const Sink& sink);
std::string to_json(const Value& value);

// For writers that build their own JSON. Text that is not UTF-8 has its high bytes replaced.
void put_json_string(TextBuffer& out, std::string_view text);
void put_json_cell(TextBuffer& out, const Cell& cell, const ColumnInfo& column);

}  // namespace npuscope
