#include "io/csv_reader.h"

#include <fstream>

#include "io/decimal_text.h"
#include "io/number_text.h"
#include "property.h"

namespace npuscope {
namespace {

PROPERTY(DecimalText, ReadsBackEveryTime, std::int64_t number) {
  const Nanos time = number % kLatestTime;
  char text[kLongestNumber];
  RC_ASSERT(parse_microseconds({text, write_microseconds(text, time)}) == time);
}

TEST(DecimalText, RoundsAndRefuses) {
  EXPECT_EQ(parse_microseconds("1.7642468770740176E+15"), 1'764'246'877'074'017'600);
  EXPECT_EQ(parse_microseconds("231290.09999999995"), 231'290'100);
  for (const char* text : {"", ".", "-", "1e", "1e300", "1x", "nan"})
    EXPECT_EQ(parse_microseconds(text), std::nullopt) << text;
}

TEST(CsvRow, ReadsNumbersByTheFilesDecimalMark) {
  CsvRow row({.separator = ';', .decimal_mark = ','});
  row.scan("1.899,98;1.899;0,5;1.500\t;'=1+1;3,5\r\n");
  EXPECT_EQ(row.real(0), 1899.98);
  EXPECT_EQ(row.integer(1), 1899);
  EXPECT_EQ(row.microseconds(2), 500);
  EXPECT_EQ(row.microseconds(3), 1500);
  EXPECT_EQ(row.text(4), "=1+1");
  EXPECT_EQ(row.integer(5), std::nullopt);
}

TEST(CsvFile, KeepsRowsWholeWhereAPieceEndsInsideQuotes) {
  constexpr std::int64_t kRows = 9000;
  const std::filesystem::path path = testing::TempDir() + "npuscope_pieces.csv";
  {
    std::ofstream file(path);
    file << "id,stack\n";
    for (std::int64_t id = 0; id < kRows; ++id)
      file << id << ",\"" << std::string(1000, 'x') << "\n7,y\n\"\n";
  }
  Losses losses;
  using Ids = std::vector<std::int64_t>;
  const auto pieces = CsvFile(path, {"id"}).read_pieces<Ids>(losses, "", [](Ids& ids, const CsvRow& row) {
    ids.push_back(row.integer(0).value_or(-1));
    return true;
  });
  std::filesystem::remove(path);
  std::int64_t next = 0;
  for (const Ids& ids : pieces) {
    for (const std::int64_t id : ids) ASSERT_EQ(id, next++);
  }
  EXPECT_GT(pieces.size(), 1);
  EXPECT_EQ(next, kRows);
  EXPECT_TRUE(losses.empty());
}

}  // namespace
}  // namespace npuscope
