#include "api/workbook.h"

#include "base/error.h"
#include "base/text.h"
#include "io/xlsx_writer.h"

namespace npuscope::api {

void require_workbook_name(const std::filesystem::path& path) {
  if (path.empty() || to_lower(path.extension().native()) == ".xlsx") return;
  throw usage_error(path.native() + ": the output is a workbook, so its name must end in .xlsx");
}

void write_workbook(Answer& answer, const std::filesystem::path& path, const std::vector<Table>& tables) {
  if (path.empty()) return;
  OutputSet outputs;
  write_xlsx_file(outputs, path, tables);
  outputs.commit();
  answer.facts.set("files", Value::Array{path.native()});
  answer.say("\nWrote " + path.native());
}

}  // namespace npuscope::api
