#pragma once

#include <string>
#include <vector>

#include "io/sql/schema.h"

namespace npuscope::sql {

// False if the statement cannot need the table.
bool may_read(std::string_view statement, std::string_view table);

// Runs one statement that only reads, and returns its rows. Only the sources that it names are touched.
// Throws a usage error that says what is wrong with it.
Table run_query(const std::vector<Source>& sources, const std::string& statement);

}  // namespace npuscope::sql
