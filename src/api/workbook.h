#pragma once

#include <filesystem>
#include <vector>

#include "base/answer.h"

// The optional workbook of a command's tables. An empty path means that none is wanted.
namespace npuscope::api {

// To be called before the work starts. It also keeps a slip of the hand from overwriting an input.
void require_workbook_name(const std::filesystem::path& path);
void write_workbook(Answer& answer, const std::filesystem::path& path, const std::vector<Table>& tables);

}  // namespace npuscope::api
