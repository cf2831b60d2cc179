#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

#include "io/output.h"
#include "io/sqlite_rows.h"
#include "profile/profile.h"

// Writes a profile in the schema of the vendor's databases.
namespace npuscope::profile::database {

// A database being written, whose tables share their text through STRING_IDS.
class VendorDatabase {
 public:
  // Text ids are those of `strings`, which must not grow meanwhile, followed by any other text.
  VendorDatabase(OutputSet& outputs, const std::filesystem::path& path, const StringPool& strings);

  // A table that gets no row is absent, as in the vendor's files.
  sqlite::RowWriter table(std::string_view name, std::string_view columns) const {
    return {database_, name, columns};
  }
  const sqlite::Database& sql() const { return database_; }

  std::int64_t id_of(std::string_view text);
  // Absent text is "N/A".
  std::int64_t id_of(StringId text);

  // Adds STRING_IDS, with the text that was asked for, and commits. Returns the rows of all tables.
  std::size_t finish();

 private:
  sqlite::Database database_;
  const StringPool& strings_;
  std::vector<bool> is_used_;
  StringPool other_strings_;
  std::int64_t absent_;
};

// The tables of msprof.db. A connectionId is an index into `Profile::calls`, or -1.
void add_cann_tables(const Profile& profile, VendorDatabase& database);

// Returns the rows of all tables.
std::size_t write_msprof_database(OutputSet& outputs, const std::filesystem::path& path,
                                  const Profile& profile);

inline std::int64_t global_thread_id(std::uint32_t process, std::uint32_t thread) {
  return static_cast<std::int64_t>(std::uint64_t{process} << 32 | thread);
}

}  // namespace npuscope::profile::database
