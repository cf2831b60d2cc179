#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

namespace npuscope::dump {

using Renames = std::vector<std::pair<std::string, std::string>>;

// What the user says of the golden run's names for the target's entries. See docs/accuracy.md.
struct Mapping {
  struct Api {
    std::string golden_op;
    // From the target's slots to golden's, such as "input.1" to "input.0". Where a side of the call has
    // any, those not listed have no partner.
    std::map<std::string, std::string, std::less<>> slots;
  };

  // Ignore an API's prefix and a module's class.
  bool fuzzy = false;
  // Whole names of rows or entries.
  Renames data;
  // "<path>.<Class>", or parts of that.
  Renames cells;
  // By the target's API, such as "Functional.abs".
  std::map<std::string, Api, std::less<>> apis;
  // By the class of a module, or "TopLayer": paths below it.
  std::map<std::string, Renames, std::less<>> layers;
};

}  // namespace npuscope::dump
