#pragma once

#include <exception>

#include "io/sql/scan.h"

struct sqlite3;
struct sqlite3_value;

namespace npuscope::sql {

// Makes `relation` a read-only table of `database`, and returns SQLite's status. An exception cannot
// pass through SQLite, so one that a scan throws is left in `failure`. Both must outlive the database.
int create_virtual_table(sqlite3* database, const std::string& name, Relation& relation,
                         std::exception_ptr& failure);

// Text stays valid as long as `value` does.
Cell cell_of(sqlite3_value* value);

}  // namespace npuscope::sql
