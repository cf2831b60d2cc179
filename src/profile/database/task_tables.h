#pragma once

#include "profile/database/vendor_database.h"

namespace npuscope::profile::database {

// TASK, and the tables that refer to it by globalTaskId: operators, counters, copies and communication.
void add_task_tables(const Profile& profile, VendorDatabase& database);

}  // namespace npuscope::profile::database
