#pragma once

#include <filesystem>
#include <string>

#include "api/query_input.h"
#include "base/answer.h"

namespace npuscope::api {

struct QueryOptions {
  QueryInput input;
  // One statement that only reads. Without it, the tables and their columns are listed.
  std::string sql;
  // If given, a .csv, .json or .xlsx file that gets the rows.
  std::filesystem::path output;
};

// SQL over the tables of a profile or a dump.
Answer query(const QueryOptions& options);

}  // namespace npuscope::api
