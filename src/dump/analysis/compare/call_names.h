#pragma once

#include <cstdint>

#include "dump/dump.h"
#include "dump/mapping.h"

namespace npuscope::dump {

// Names a dump's calls in terms that the other run shares: without what wrappers and frameworks add, and
// with the user's mappings applied.
class CallNames {
 public:
  // Hashes of what was called, and of that with the module around it.
  struct Name {
    std::uint64_t op = 0;
    std::uint64_t placed = 0;
  };

  CallNames(const Dump& dump, const Mapping& mapping, bool is_fuzzy)
      : dump_(dump), mapping_(mapping), is_fuzzy_(is_fuzzy) {}

  Name of(const Entry& entry);

 private:
  Name translate(const Entry& entry) const;
  std::string mapped_cell(std::string name) const;
  std::string mapped_layers(std::string_view path) const;

  const Dump& dump_;
  const Mapping& mapping_;
  bool is_fuzzy_;
  HashMap<std::array<StringId, 2>, Name> known_;
};

}  // namespace npuscope::dump
