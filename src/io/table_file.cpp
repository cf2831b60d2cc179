#include "io/table_file.h"

#include "io/csv_writer.h"
#include "io/json_writer.h"

namespace npuscope {

void write_csv_file(OutputSet& outputs, const std::filesystem::path& path, const Table& table) {
  OutputFile file(outputs, path);
  write_csv(table, [&](std::string_view piece) { file.write(piece); });
  file.close();
}

void write_json_file(OutputSet& outputs, const std::filesystem::path& path, const Value& value) {
  OutputFile file(outputs, path);
  write_json(value, [&](std::string_view piece) { file.write(piece); });
  file.write("\n");
  file.close();
}

}  // namespace npuscope
