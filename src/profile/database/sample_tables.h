#pragma once

#include "profile/database/vendor_database.h"

namespace npuscope::profile::database {

// The side tables that the vendor's schema has a place for: memory, links, networks and the user's marks.
void add_sample_tables(const Profile& profile, VendorDatabase& database);

}  // namespace npuscope::profile::database
