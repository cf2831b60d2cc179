#include "io/xlsx_writer.h"

#include <gmock/gmock.h>
#include <unistd.h>
#include <zip.h>

namespace npuscope {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string member_of(const std::vector<Table>& tables, const char* name, std::size_t rows_in_a_sheet = 10) {
  const auto path = std::filesystem::path(testing::TempDir()) / (std::to_string(::getpid()) + ".xlsx");
  OutputSet outputs;
  write_xlsx_file(outputs, path, tables, rows_in_a_sheet);
  outputs.commit();
  zip_t* archive = zip_open(path.c_str(), ZIP_RDONLY, nullptr);
  zip_file_t* member = zip_fopen(archive, name, 0);
  std::string xml(1 << 16, '\0');
  xml.resize(zip_fread(member, xml.data(), xml.size()));
  zip_fclose(member);
  zip_discard(archive);
  std::filesystem::remove(path);
  return xml;
}

Table numbers(std::string name, std::size_t rows) {
  return Table(std::move(name), "", rows).add({"n"}, [](std::size_t row) { return 100 + row; });
}

TEST(XlsxWriter, TextAndDigitsSurvive) {
  const std::vector<Cell> cells = {
      "=1+1",        "<r>x</r>", "\xff", Timestamp{1784171285754948052}, std::int64_t{3985310405473756128},
      Duration{1500}};
  const Table table = Table("t", "", cells.size()).add({"c"}, [&](std::size_t row) { return cells[row]; });
  EXPECT_THAT(member_of({table}, "xl/worksheets/sheet1.xml"),
              AllOf(HasSubstr("<t>=1+1</t>"), Not(HasSubstr("<f>")), HasSubstr("<t>&lt;r&gt;x&lt;/r&gt;</t>"),
                    HasSubstr("<t>?</t>"), HasSubstr("<t>1784171285754948.052</t>"),
                    HasSubstr("<t>3985310405473756128</t>"), HasSubstr("<v>1.5</v>")));
}

TEST(XlsxWriter, ALongTableGoesOnInTheNextSheet) {
  EXPECT_THAT(member_of({numbers("ops", 3)}, "xl/worksheets/sheet2.xml", 2),
              AllOf(HasSubstr("<t>n</t>"), HasSubstr("<v>102</v>"), Not(HasSubstr("<v>101</v>"))));
}

TEST(XlsxWriter, SheetNamesAreLegalAndDistinct) {
  EXPECT_THAT(
      member_of({numbers("a/b", 0), numbers("A:B", 1), numbers(std::string(40, 'x'), 1)}, "xl/workbook.xml"),
      AllOf(HasSubstr(R"(name="a_b")"), HasSubstr("name=\"A_B (2)\""),
            HasSubstr("name=\"" + std::string(28, 'x') + "...\"")));
}

}  // namespace
}  // namespace npuscope
