#include "io/sql/query.h"

#include <fmt/format.h>
#include <sqlite3.h>

#include <bit>
#include <deque>
#include <set>

#include "base/error.h"
#include "base/progress.h"
#include "base/string_pool.h"
#include "base/text.h"
#include "io/sql/virtual_table.h"

namespace npuscope::sql {

namespace {

// About 2 GB. Four million operators with all their columns stay below it.
constexpr std::size_t kMostResultCells = 200'000'000;
constexpr int kStepsBetweenInterruptChecks = 100'000;
constexpr std::string_view kOnlyReads = "a query can only read: give one SELECT statement";

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

// A result's cells, in 9 bytes each rather than a Cell's 24.
class ResultColumn {
 public:
  void append(const Cell& cell, StringPool& strings) {
    std::int64_t bits = 0;
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) bits = *integer;
    if (const auto* real = std::get_if<double>(&cell)) bits = std::bit_cast<std::int64_t>(*real);
    if (const auto* text = std::get_if<std::string_view>(&cell))
      bits = static_cast<std::int64_t>(strings.intern(*text));
    const auto type = static_cast<CellType>(cell.index());
    bits_.push_back(bits);
    types_.push_back(type);
    if (cell.index() != 0) type_ = type_.value_or(type) == type ? type : CellType::mixed;
  }

  Cell at(std::size_t row, const StringPool& strings) const {
    if (types_[row] == CellType::integer) return bits_[row];
    if (types_[row] == CellType::real) return std::bit_cast<double>(bits_[row]);
    if (types_[row] == CellType::text) return strings[static_cast<StringId>(bits_[row])];
    return {};
  }

  CellType type() const { return type_.value_or(CellType::mixed); }

 private:
  std::deque<std::int64_t> bits_;
  std::deque<CellType> types_;
  std::optional<CellType> type_;
};

struct Result {
  std::vector<ResultColumn> columns;
  StringPool strings;
};

int authorise(void*, int action, const char* first, const char*, const char*, const char*) {
  if (action == SQLITE_PRAGMA) return sqlite3_stricmp(first, "table_info") == 0 ? SQLITE_OK : SQLITE_DENY;
  return action == SQLITE_ATTACH || action == SQLITE_DETACH ? SQLITE_DENY : SQLITE_OK;
}

class Session {
 public:
  explicit Session(const std::vector<Source>& sources) : sources_(sources) {
    sqlite3* opened = nullptr;
    const int status =
        sqlite3_open_v2(":memory:", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    database_.reset(opened);
    check(status);
    // With DQS on, a misspelt "column name" would silently be taken for text.
    for (const int feature : {SQLITE_DBCONFIG_DQS_DML, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION,
                              SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER}) {
      check(sqlite3_db_config(opened, feature, 0, nullptr));
    }
    sqlite3_limit(opened, SQLITE_LIMIT_ATTACHED, 0);
    // Sorting spills to a temporary file only past 256 MB.
    check(sqlite3_exec(opened, "PRAGMA cache_size = -262144", nullptr, nullptr, nullptr));
    sqlite3_progress_handler(opened, kStepsBetweenInterruptChecks, is_interrupted, &failure_);
  }

  Table run(const std::string& text) {
    create_tables_named_in(text);
    check(sqlite3_exec(database_.get(), "PRAGMA query_only = ON", nullptr, nullptr, nullptr));
    sqlite3_set_authorizer(database_.get(), authorise, nullptr);
    const char* rest = text.c_str();
    const Statement statement = prepare(rest);
    if (!statement || sqlite3_stmt_readonly(statement.get()) == 0 ||
        sqlite3_column_count(statement.get()) == 0 || prepare(rest)) {
      throw usage_error(std::string(kOnlyReads));
    }
    return collect(statement.get());
  }

 private:
  static int is_interrupted(void* failure) {
    try {
      throw_if_interrupted();
      return 0;
    } catch (const Error&) {
      *static_cast<std::exception_ptr*>(failure) = std::current_exception();
      return 1;
    }
  }

  void create_tables_named_in(const std::string& text) {
    for (const Source& source : sources_) {
      if (!may_read(text, source.name)) continue;
      Schema schema = schema_of(source);
      if (!schema.exists) continue;
      check(create_virtual_table(database_.get(), source.name,
                                 relations_.emplace_back(source, std::move(schema)), failure_));
    }
  }

  // The next statement of `text`, which moves past it. Null if only blanks and comments are left.
  Statement prepare(const char*& text) {
    sqlite3_stmt* prepared = nullptr;
    while (prepared == nullptr && *text != '\0')
      check(sqlite3_prepare_v2(database_.get(), text, -1, &prepared, &text));
    return {prepared, sqlite3_finalize};
  }

  Table collect(sqlite3_stmt* statement) {
    const int width = sqlite3_column_count(statement);
    const auto result = std::make_shared<Result>(Result{std::vector<ResultColumn>(width)});
    std::size_t rows = 0;
    for (int status = 0; (status = sqlite3_step(statement)) != SQLITE_DONE; ++rows) {
      if (status != SQLITE_ROW) check(status);
      if (rows * width > kMostResultCells) {
        throw usage_error(fmt::format("the result has more than {}; add a LIMIT, or use `export`",
                                      counted(kMostResultCells, "cell")));
      }
      for (int index = 0; index < width; ++index) {
        result->columns[index].append(cell_of(sqlite3_column_value(statement, index)), result->strings);
      }
    }
    Table table("rows", "The result of the query", rows);
    std::set<std::string> names;
    for (int index = 0; index < width; ++index) {
      const std::string wanted = sqlite3_column_name(statement, index);
      std::string name = wanted;
      for (int copy = 2; !names.insert(name).second; ++copy) name = fmt::format("{}_{}", wanted, copy);
      table.add_column({name}, result->columns[index].type(),
                       [result, index](std::size_t row, std::span<Cell> cells, TextStore&) {
                         for (Cell& cell : cells) cell = result->columns[index].at(row++, result->strings);
                       });
    }
    return table;
  }

  void check(int status) const {
    if (failure_) std::rethrow_exception(failure_);
    if (status == SQLITE_OK) return;
    if (status == SQLITE_NOMEM) throw std::bad_alloc();
    const std::string cause = sqlite3_errmsg(database_.get());
    if (status == SQLITE_AUTH || cause.ends_with("may not be modified"))
      throw usage_error(std::string(kOnlyReads));
    throw usage_error("SQL: " + cause + remedy_for(cause));
  }

  std::string remedy_for(std::string_view cause) const {
    if (cause.starts_with("no such column")) {
      return ". Text goes in 'single quotes'; `query PATH` without SQL lists the columns";
    }
    if (!cause.starts_with("no such table")) return "";
    std::vector<std::string_view> names;
    names.reserve(sources_.size());
    for (const Source& source : sources_) names.emplace_back(source.name);
    return fmt::format(". The tables here are {}", fmt::join(names, ", "));
  }

  const std::vector<Source>& sources_;
  std::exception_ptr failure_;
  std::deque<Relation> relations_;
  std::unique_ptr<sqlite3, decltype(&sqlite3_close)> database_{nullptr, sqlite3_close};
};

}  // namespace

bool may_read(std::string_view statement, std::string_view table) {
  const std::string lower = to_lower(statement);
  return contains(lower, to_lower(table)) || contains(lower, "sqlite_master") ||
         contains(lower, "sqlite_schema");
}

Table run_query(const std::vector<Source>& sources, const std::string& statement) {
  return Session(sources).run(statement);
}

}  // namespace npuscope::sql
