#include <gtest/gtest.h>

#include <limits>

#include "io/csv_writer.h"
#include "io/json_writer.h"

namespace npuscope {
namespace {

template <class T>
std::string csv_cell(T value, ColumnInfo column = {"c"}) {
  std::string csv;
  write_csv(Table("t", "", 1).add(std::move(column), [value](std::size_t) { return value; }),
            [&](std::string_view piece) { csv += piece; });
  return csv.substr(2, csv.size() - 3);
}

TEST(CsvWriter, QuotesWhatWouldBreakARow) {
  EXPECT_EQ(csv_cell("kernel<float, 2>"), R"("kernel<float, 2>")");
  EXPECT_EQ(csv_cell("a\"b\nc"), "\"a\"\"b\nc\"");
  EXPECT_EQ(csv_cell("-1,8", {.name = "c", .literal_quotes = true}), R"("""-1,8""")");
}

TEST(CsvWriter, TextNeverBecomesAFormula) {
  EXPECT_EQ(csv_cell("=1+1"), "'=1+1");
  EXPECT_EQ(csv_cell(" \t@SUM(A1,A2)"), "\"' \t@SUM(A1,A2)\"");
  EXPECT_EQ(csv_cell("-2+3"), "'-2+3");
  EXPECT_EQ(csv_cell("-12.5%"), "-12.5%");
}

TEST(CsvWriter, SpellsNumbers) {
  EXPECT_EQ(csv_cell(Timestamp{1784171285754948052}), "1784171285754948.052\t");
  EXPECT_EQ(csv_cell(Duration{-20}), "-0.020");
  EXPECT_EQ(csv_cell(0.9996, {.name = "c", .decimals = 3}), "1.0");
  EXPECT_EQ(csv_cell(-0.0404, {.name = "c", .decimals = 3}), "-0.04");
  EXPECT_EQ(csv_cell(1e300, {.name = "c", .decimals = 3}), "1e+300");
  EXPECT_EQ(csv_cell(2.0), "2.0");
  EXPECT_EQ(csv_cell(std::numeric_limits<std::int64_t>::min()), "-9223372036854775808");
  EXPECT_EQ(csv_cell(std::optional<int>()), "N/A");
}

TEST(JsonWriter, IsStrictJsonForAnyValue) {
  const Value value = Value()
                          .set("text", "\"\\\n中")
                          .set("bytes", "\xff")
                          .set("reals", std::vector{0.5, -std::numeric_limits<double>::infinity()})
                          .set("none", std::optional<int>());
  EXPECT_EQ(to_json(value), R"({"text":"\"\\\u000a中","bytes":"\ufffd","reals":[0.5,"-inf"],"none":null})");
}

}  // namespace
}  // namespace npuscope
