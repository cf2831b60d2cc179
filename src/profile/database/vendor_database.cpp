#include "profile/database/vendor_database.h"

namespace npuscope::profile::database {

VendorDatabase::VendorDatabase(OutputSet& outputs, const std::filesystem::path& path,
                               const StringPool& strings)
    : database_(sqlite::Database::create(outputs.stage(path))),
      strings_(strings),
      is_used_(strings.size()),
      absent_(id_of("N/A")) {
  database_.execute("PRAGMA page_size = 16384; PRAGMA cache_size = -65536; BEGIN");
}

std::int64_t VendorDatabase::id_of(std::string_view text) {
  if (const StringId known = strings_.find(text); known != StringId::none) return id_of(known);
  return static_cast<std::int64_t>(is_used_.size()) + static_cast<std::int64_t>(other_strings_.intern(text));
}

std::int64_t VendorDatabase::id_of(StringId text) {
  if (text == StringId::none) return absent_;
  is_used_[static_cast<std::size_t>(text)] = true;
  return static_cast<std::int64_t>(text);
}

std::size_t VendorDatabase::finish() {
  sqlite::RowWriter rows = table("STRING_IDS", "id INTEGER PRIMARY KEY, value TEXT");
  for (std::uint32_t id = 0; id < is_used_.size(); ++id) {
    if (is_used_[id]) rows.add(id, strings_[StringId{id}]);
  }
  for (std::uint32_t id = 1; id < other_strings_.size(); ++id)
    rows.add(is_used_.size() + id, other_strings_[StringId{id}]);
  rows.finish();
  database_.execute("COMMIT");
  sqlite::Statement changes = database_.prepare("SELECT total_changes()");
  changes.step();
  return changes.integer(0).value_or(0);
}

}  // namespace npuscope::profile::database
