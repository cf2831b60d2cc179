#include "io/sqlite.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <algorithm>

#include "base/progress.h"
#include "base/text.h"
#include "io/csv_reader.h"

namespace npuscope::sqlite {

namespace {

namespace fs = std::filesystem;

int bind(sqlite3_stmt* statement, int index, const Cell& cell) {
  if (const auto* real = std::get_if<double>(&cell)) return sqlite3_bind_double(statement, index, *real);
  if (const auto* integer = std::get_if<std::int64_t>(&cell))
    return sqlite3_bind_int64(statement, index, *integer);
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    const char* const bytes = text->empty() ? "" : text->data();
    return sqlite3_bind_text64(statement, index, bytes, text->size(), SQLITE_STATIC, SQLITE_UTF8);
  }
  if (const auto* flag = std::get_if<bool>(&cell)) return sqlite3_bind_int(statement, index, *flag ? 1 : 0);
  if (const auto* span = std::get_if<Duration>(&cell))
    return sqlite3_bind_double(statement, index, to_us(span->ns));
  if (const auto* time = std::get_if<Timestamp>(&cell))
    return sqlite3_bind_double(statement, index, to_us(time->ns));
  return sqlite3_bind_null(statement, index);
}

std::string_view sql_type(CellType type) {
  if (type == CellType::mixed) return "";
  if (type == CellType::text) return "TEXT";
  return type == CellType::integer || type == CellType::boolean ? "INTEGER" : "REAL";
}

}  // namespace

std::string quoted_name(std::string_view name) {
  std::string quoted = "\"";
  for (const char letter : name) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

Statement::Statement(const Database& database, sqlite3_stmt* handle)
    : database_(&database), handle_(handle, sqlite3_finalize) {}

bool Statement::step() {
  const int status = sqlite3_step(handle_.get());
  if (status != SQLITE_ROW && status != SQLITE_DONE) throw database_->last_error();
  return status == SQLITE_ROW;
}

void Statement::run(std::span<const Cell> parameters) {
  int index = 0;
  for (const Cell& parameter : parameters) {
    if (bind(handle_.get(), ++index, parameter) != SQLITE_OK) throw database_->last_error();
  }
  step();
  sqlite3_reset(handle_.get());
}

int Statement::column_count() const { return sqlite3_column_count(handle_.get()); }

std::string_view Statement::column_name(int column) const {
  return sqlite3_column_name(handle_.get(), column);
}

std::string_view Statement::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(handle_.get(), column));
  return bytes == nullptr ? "" : std::string_view(bytes, sqlite3_column_bytes(handle_.get(), column));
}

Cell Statement::cell(int column) const {
  switch (sqlite3_column_type(handle_.get(), column)) {
    case SQLITE_NULL:
      return {};
    case SQLITE_INTEGER:
      return static_cast<std::int64_t>(sqlite3_column_int64(handle_.get(), column));
    case SQLITE_FLOAT:
      return sqlite3_column_double(handle_.get(), column);
    default:
      return text(column);
  }
}

std::optional<std::int64_t> Statement::integer(int column) const {
  const int type = sqlite3_column_type(handle_.get(), column);
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) return sqlite3_column_int64(handle_.get(), column);
  return parse_number<std::int64_t>(text(column));
}

std::optional<double> Statement::real(int column) const {
  const int type = sqlite3_column_type(handle_.get(), column);
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) return sqlite3_column_double(handle_.get(), column);
  return parse_number<double>(text(column));
}

Database::Database(const std::string& name, int flags, fs::path path, ErrorKind error_kind)
    : handle_(nullptr, sqlite3_close_v2), path_(std::move(path)), error_kind_(error_kind) {
  // Counting its memory would make all threads share one lock.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3* handle = nullptr;
  const int status = sqlite3_open_v2(name.c_str(), &handle, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  if (status != SQLITE_OK) throw last_error();
}

Database Database::open_to_read(const fs::path& path) {
  std::string uri = "file://";
  for (const char letter : fs::absolute(path).string()) {
    uri += contains("%?#", {&letter, 1}) ? fmt::format("%{:02X}", static_cast<int>(letter))
                                         : std::string(1, letter);
  }
  // Without this, SQLite makes lock files beside a database in write-ahead mode. One whose log still
  // holds rows has those files already, and needs them.
  std::error_code no_log;
  const std::uintmax_t log_size = fs::file_size(path.string() + "-wal", no_log);
  uri += no_log || log_size == 0 ? "?immutable=1" : "?readonly_shm=1";
  return {uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, path, ErrorKind::input};
}

Database Database::create(const fs::path& path) {
  Database database(fs::absolute(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, path, ErrorKind::output);
  database.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  return database;
}

Database Database::in_memory() { return {":memory:", SQLITE_OPEN_READWRITE, "SQL", ErrorKind::usage}; }

Error Database::last_error() const {
  return {error_kind_, fmt::format("{}: {}", path_.string(), sqlite3_errmsg(handle()))};
}

void Database::execute(const std::string& sql) const {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) throw last_error();
}

Statement Database::prepare(std::string_view sql) const {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(handle(), sql.data(), static_cast<int>(sql.size()), &statement, nullptr) !=
      SQLITE_OK) {
    throw last_error();
  }
  return {*this, statement};
}

std::vector<std::string> Database::columns_of(std::string_view table) const {
  constexpr int kNameColumn = 1;
  std::vector<std::string> names;
  for (Statement row = prepare(fmt::format("PRAGMA table_info({})", quoted_name(table))); row.step();) {
    names.emplace_back(row.text(kNameColumn));
  }
  return names;
}

Statement Database::select(std::string_view table, std::initializer_list<std::string_view> columns) const {
  const std::vector<std::string> present = columns_of(table);
  if (present.empty()) return prepare("SELECT NULL WHERE 0");
  const auto expression = [&](std::string_view spellings) -> std::string {
    for (const std::string_view spelling : split(spellings, '|')) {
      const auto found = std::ranges::find(present, column_key(spelling), column_key);
      if (found != present.end()) return quoted_name(*found);
    }
    return "NULL";
  };
  std::vector<std::string> expressions;
  for (const std::string_view column : columns) expressions.push_back(expression(column));
  return prepare(fmt::format("SELECT {} FROM {}", fmt::join(expressions, ","), quoted_name(table)));
}

void Database::write(const Table& table) const {
  // Many rows in one statement insert twice as fast.
  constexpr std::size_t kMostParameters = 999;
  const std::size_t width = table.columns().size();
  const std::size_t batch_rows = std::max<std::size_t>(1, kMostParameters / width);
  std::vector<std::string> definitions;
  for (const Column& column : table.columns()) {
    definitions.push_back(fmt::format("{} {}", quoted_name(column.name), sql_type(column.type)));
  }
  execute(
      fmt::format("BEGIN; CREATE TABLE {} ({})", quoted_name(table.name()), fmt::join(definitions, ", ")));

  const std::string row = fmt::format("({})", fmt::join(std::vector(width, '?'), ","));
  std::optional<Statement> insert;
  std::vector<Cell> by_column(batch_rows);
  std::vector<Cell> by_row;
  for (std::size_t first = 0; first < table.row_count(); first += batch_rows) {
    throw_if_interrupted();
    const std::size_t rows = std::min(batch_rows, table.row_count() - first);
    if (by_row.size() != rows * width) {
      by_row.resize(rows * width);
      insert = prepare(fmt::format("INSERT INTO {} VALUES {}", quoted_name(table.name()),
                                   fmt::join(std::vector(rows, row), ",")));
    }
    TextStore store;
    for (std::size_t column = 0; column < width; ++column) {
      table.columns()[column].fill(first, {by_column.data(), rows}, store);
      for (std::size_t index = 0; index < rows; ++index) by_row[index * width + column] = by_column[index];
    }
    insert->run(by_row);
  }
  execute("COMMIT");
}

}  // namespace npuscope::sqlite
