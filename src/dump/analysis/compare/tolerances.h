#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dump/analysis/compare/comparison.h"

namespace npuscope::dump {

// The relative error that the user lets an entry add to that of its inputs, in place of its rounding.
class Tolerances {
 public:
  // Each is "VALUE", "DTYPE=VALUE" or "NAME=VALUE". Throws a usage error.
  explicit Tolerances(const std::vector<std::string>& settings);

  // A name wins over a dtype and that over a bare value; among equals, the last one given.
  std::optional<double> for_output(const Comparison& comparison, const Row& row) const;

  // The names that fit none of a dump's entries.
  std::vector<std::string> unused_names(const Dump& dump) const;

 private:
  struct Named {
    std::string name;
    std::string pattern;
    double tolerance;

    bool fits(const Dump& dump, const Entry& entry) const;
  };

  std::vector<Named> by_name_;
  std::vector<std::pair<DType, double>> by_dtype_;
  std::optional<double> general_;
};

}  // namespace npuscope::dump
