#pragma once

#include <filesystem>

#include "base/table.h"
#include "base/value.h"
#include "io/output.h"

namespace npuscope {

void write_csv_file(OutputSet& outputs, const std::filesystem::path& path, const Table& table);
void write_json_file(OutputSet& outputs, const std::filesystem::path& path, const Value& value);

}  // namespace npuscope
