#include <gtest/gtest.h>

#include <cmath>

#include "io/csv_writer.h"
#include "io/sql/query.h"

namespace npuscope::sql {
namespace {

Source source_of(std::string name, const std::vector<std::optional<Table>>& pieces) {
  return {std::move(name), pieces.size(), [pieces](std::size_t piece) { return pieces[piece]; }};
}

Table column_of(std::string name, const std::vector<Cell>& cells) {
  return Table("", "", cells.size()).add({std::move(name)}, [cells](std::size_t row) { return cells[row]; });
}

std::string rows_of(const std::vector<Source>& sources, const std::string& statement) {
  std::string csv;
  write_csv(run_query(sources, statement), [&](std::string_view piece) { csv += piece; });
  return csv.substr(csv.find('\n') + 1);
}

TEST(Sql, PiecesMayLackColumnsRowsOrTheWholeTable) {
  const Source source =
      source_of("t", {column_of("a", {1.5}), std::nullopt, column_of("a", {}), column_of("b", {"x"})});
  EXPECT_EQ(rows_of({source}, "SELECT * FROM t"), "1.5,N/A\nN/A,x\n");
}

TEST(Sql, ANanIsNotTakenForAMissingValue) {
  const Source source = source_of("t", {column_of("a", {std::nan(""), Missing()})});
  EXPECT_EQ(rows_of({source}, "SELECT a, a IS NULL FROM t"), "nan,0\nN/A,1\n");
}

TEST(Sql, ALookupFindsWhatAScanFinds) {
  const Table numbers = Table("", "", 6).add({"n"}, [](std::size_t row) { return row % 3; });
  const Table keys = column_of("k", {std::int64_t{1}, 2.0, "1", " 2", "1.0", "x", Missing(), -0.0, 0.5});
  const std::vector sources = {source_of("numbers", {numbers, numbers}), source_of("keys", {keys})};
  // A unary plus keeps SQLite from using a column for a lookup; the cast gives back its affinity.
  EXPECT_EQ(rows_of(sources, "SELECT k, n FROM keys CROSS JOIN numbers ON n = k"),
            rows_of(sources, "SELECT k, n FROM keys CROSS JOIN numbers ON CAST(+n AS INTEGER) = k"));
  EXPECT_EQ(rows_of(sources, "SELECT count(*) FROM keys a CROSS JOIN keys b ON a.k IS b.k"), "9\n");
  EXPECT_EQ(rows_of(sources, "SELECT count(*) FROM keys WHERE k COLLATE NOCASE IN ('Y', 'X', 'Z')"), "1\n");
}

TEST(Sql, AJoinComputesEachCellOnlyAFewTimes) {
  constexpr std::size_t kRows = 2000;
  std::size_t computed = 0;
  const Table table = Table("", "", kRows).add({"n"}, [&](std::size_t row) {
    ++computed;
    return row;
  });
  EXPECT_EQ(rows_of({source_of("t", {table})}, "SELECT count(*) FROM t a JOIN t b USING (n)"), "2000\n");
  EXPECT_LT(computed, 10 * kRows);
}

TEST(Sql, AnErrorInAScanReachesTheCaller) {
  const Table table = Table("", "", 1).add({"n"}, [](std::size_t) -> int { throw std::domain_error("bad"); });
  EXPECT_THROW(run_query({source_of("t", {table})}, "SELECT n FROM t"), std::domain_error);
}

}  // namespace
}  // namespace npuscope::sql
