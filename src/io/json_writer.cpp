#include "io/json_writer.h"

#include <fmt/core.h>

#include <cmath>

#include "io/cell_text.h"
#include "io/json_reader.h"
#include "io/table_rows.h"

namespace npuscope {

namespace {

bool is_plain(char byte) {
  const auto code = static_cast<unsigned char>(byte);
  return code >= 0x20 && code < 0x80 && byte != '"' && byte != '\\';
}

class JsonWriter {
 public:
  explicit JsonWriter(const Sink& sink) : sink_(sink) {}

  void write(const Value& value) {
    std::visit([this](const auto& data) { put(data); }, value.data());
    if (out_.text().size() > kFlushBytes) flush();
  }

  void flush() {
    sink_(out_.text());
    out_.clear();
  }

 private:
  static constexpr std::size_t kFlushBytes = 1 << 20;

  template <class Leaf>
  void put(const Leaf& leaf) {
    put_json_cell(out_, leaf, plain_column_);
  }

  void put(const std::string& text) { put_json_string(out_, text); }

  void put(const Value::Array& items) {
    out_.put('[');
    for (const Value& item : items) {
      if (&item != items.data()) out_.put(',');
      write(item);
    }
    out_.put(']');
  }

  void put(const Value::Object& members) {
    out_.put('{');
    for (const Member& member : members) {
      if (&member != members.data()) out_.put(',');
      put_json_string(out_, member.key);
      out_.put(':');
      write(member.value);
    }
    out_.put('}');
  }

  void put(const Table& table) {
    std::vector<std::string> keys;
    for (const Column& column : table.columns()) {
      keys.push_back((keys.empty() ? "" : ",") + to_json(column.name) + ':');
    }
    out_.put('[');
    flush();
    write_rows(table, sink_, [&](TextBuffer& out, std::size_t row, Table::RowCells cells) {
      out.put(row == 0 ? "\n{" : ",\n{");
      for (std::size_t index = 0; index < keys.size(); ++index) {
        out.put(keys[index]);
        put_json_cell(out, cells[index], table.columns()[index]);
      }
      out.put('}');
    });
    out_.put(']');
  }

  const Sink& sink_;
  const ColumnInfo plain_column_;
  std::string storage_;
  TextBuffer out_{storage_};
};

}  // namespace

void put_json_string(TextBuffer& out, std::string_view text) {
  out.put('"');
  if (std::all_of(text.begin(), text.end(), is_plain)) {
    out.put(text);
  } else {
    const bool is_valid = is_utf8(text);
    for (const char byte : text) {
      const auto code = static_cast<unsigned char>(byte);
      if (byte == '"' || byte == '\\') out.put('\\');
      if (code < 0x20 || (code >= 0x80 && !is_valid)) {
        out.put(fmt::format("\\u{:04x}", code < 0x20 ? code : 0xFFFD));
      } else {
        out.put(byte);
      }
    }
  }
  out.put('"');
}

void put_json_cell(TextBuffer& out, const Cell& cell, const ColumnInfo& column) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) return put_json_string(out, *text);
  if (const auto* flag = std::get_if<bool>(&cell)) return out.put(*flag ? "true" : "false");
  if (std::holds_alternative<Missing>(cell)) return out.put("null");
  const auto* real = std::get_if<double>(&cell);
  const bool needs_quotes = real != nullptr && !std::isfinite(*real);
  if (needs_quotes) out.put('"');
  put_cell(out, cell, column);
  if (needs_quotes) out.put('"');
}

void write_json(const Value& value, const Sink& sink) {
  JsonWriter writer(sink);
  writer.write(value);
  writer.flush();
}

std::string to_json(const Value& value) {
  std::string json;
  write_json(value, [&](std::string_view piece) { json += piece; });
  return json;
}

}  // namespace npuscope
