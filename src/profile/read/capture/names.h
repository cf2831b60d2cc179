#pragma once

#include <cstdint>
#include <string_view>

#include "base/hash_map.h"
#include "base/string_pool.h"
#include "profile/call_level.h"
#include "profile/read/capture/side.h"

namespace npuscope::profile::capture {

// The host's two dictionaries. A number that they lack is spelled in decimal. For one thread at a time.
class Names {
 public:
  Names(const Side& host, StringPool& strings, Losses& losses);

  // `none` for the hash 0.
  StringId of_hash(std::uint64_t hash);
  // For a hash that often has no entry, such as a group's, so that its absence is no loss.
  StringId of_optional_hash(std::uint64_t hash);
  StringId of_type(std::uint16_t level, std::uint32_t type);

  StringPool& strings() const { return strings_; }
  void report_unresolved(Losses& losses) const;

 private:
  const Side& host_;
  StringPool& strings_;
  HashMap<std::uint64_t, StringId> hashes_;
  HashMap<std::uint64_t, StringId> types_;
  bool has_types_ = false;
  std::uint64_t unresolved_hashes_ = 0;
  std::uint64_t unresolved_types_ = 0;
};

}  // namespace npuscope::profile::capture
