#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "base/table.h"
#include "io/output.h"

namespace npuscope {

// A sheet has 1,048,576 rows, the header among them.
inline constexpr std::size_t kRowsInASheet = 1'048'575;

// One workbook with a sheet for each table; a longer table goes on in "<name> (2)" and so on.
// Text is never a formula. Timestamps, and integers past a spreadsheet's 15 digits, are written as text.
void write_xlsx_file(OutputSet& outputs, const std::filesystem::path& path, const std::vector<Table>& tables,
                     std::size_t rows_in_a_sheet = kRowsInASheet);

}  // namespace npuscope
