#pragma once

#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/table.h"

struct sqlite3;
struct sqlite3_stmt;

// Failures throw an error that names the file and SQLite's cause. One thread at a time may use a database.
namespace npuscope::sqlite {

class Database;

class Statement {
 public:
  // Advances to the next row of the result. False at its end.
  bool step();
  // Runs the statement once with these parameters. Times are bound as microseconds.
  void run(std::span<const Cell> parameters);

  int column_count() const;
  std::string_view column_name(int column) const;

  // Of the present row. NULL, and text that spells no number, give no number.
  std::optional<std::int64_t> integer(int column) const;
  std::optional<double> real(int column) const;
  // Views last until the next step.
  std::string_view text(int column) const;
  Cell cell(int column) const;

 private:
  friend class Database;
  Statement(const Database& database, sqlite3_stmt* handle);

  const Database* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
};

// It must stay in place while its statements live.
class Database {
 public:
  // Changes nothing, and makes no file beside it.
  static Database open_to_read(const std::filesystem::path& path);
  // For a file staged in an OutputSet, so without a journal.
  static Database create(const std::filesystem::path& path);
  // Its errors are those of the user's SQL.
  static Database in_memory();

  void execute(const std::string& sql) const;
  Statement prepare(std::string_view sql) const;

  // Empty if there is no such table.
  std::vector<std::string> columns_of(std::string_view table) const;
  bool has_table(std::string_view table) const { return !columns_of(table).empty(); }
  // All rows, for tables whose columns vary by release. Names match in any letter case and with or without
  // underscores; "a|b" takes the first that exists. A missing column is NULL, a missing table has no rows.
  Statement select(std::string_view table, std::initializer_list<std::string_view> columns) const;

  // Creates a table of the same name, columns and rows.
  void write(const Table& table) const;

  sqlite3* handle() const { return handle_.get(); }
  // Describes the call that has just failed.
  Error last_error() const;

 private:
  Database(const std::string& name, int flags, std::filesystem::path path, ErrorKind error_kind);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::filesystem::path path_;
  ErrorKind error_kind_;
};

// Any text as the name of a table or a column.
std::string quoted_name(std::string_view name);

}  // namespace npuscope::sqlite
