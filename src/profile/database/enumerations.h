#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "profile/database/vendor_database.h"

namespace npuscope::profile::database {

// An ENUM_* table.
class Enumeration {
 public:
  // Names with commas between them. One may give its number, as in "HIF8=14"; the next count on from there.
  Enumeration(std::string_view table, std::string_view names);

  // For a name that it lacks, the vendor's number for "N/A" or "INVALID_TYPE".
  std::int64_t number_of(std::string_view name) const;
  void write(const VendorDatabase& database) const;

 private:
  std::string_view table_;
  std::vector<std::pair<std::string_view, std::int64_t>> entries_;
};

struct Enumerations {
  Enumeration data_types, links, transports, rdma_kinds, mark_kinds, modules;
};
const Enumerations& enumerations();

void add_enumerations(const VendorDatabase& database);

}  // namespace npuscope::profile::database
