#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/table.h"

namespace npuscope {

// Something that could not be read or was left out.
struct Loss {
  // A name that scripts can rely on, such as "cut_tail". docs/losses.md lists them.
  std::string kind;
  std::uint64_t count = 1;
  // What is counted, in the singular: "byte", "task", "row".
  std::string unit;
  std::string file;
  std::optional<std::uint64_t> offset;
  // What happened, as a sentence without its full stop.
  std::string detail;
  // The results that lack something because of it.
  std::string affects;
};

// Threads keep a list each and append them in a fixed order, so that the output does not depend on timing.
class Losses {
 public:
  // A count of 0 adds nothing. Past a limit for each kind, losses are summed into one entry.
  void add(Loss loss);
  void append(const Losses& other);

  bool empty() const { return entries_.empty(); }
  const std::vector<Loss>& entries() const { return entries_; }
  Table table() const;

 private:
  struct KindTally {
    std::size_t listed = 0;
    std::size_t last_entry = 0;
  };
  std::vector<Loss> entries_;
  std::map<std::string, KindTally> tallies_;
};

}  // namespace npuscope
