#pragma once

#include <string>

#include "dump/dump.h"

namespace npuscope::dump {

// Computes the statistics of tensors that have a file and none recorded. A file that cannot be read
// becomes a loss, and the item no longer has it.
void complete_statistics(Dump& dump);

// Which values that are not finite a tensor or a number holds. A recorded NaN hides any infinity.
struct NonFinite {
  bool nan = false;
  bool positive = false;
  bool negative = false;

  bool any() const { return nan || positive || negative; }
  bool operator==(const NonFinite&) const = default;
};
NonFinite non_finite_of(const Dump& dump, const Item& item);

// Masks are written as -inf, or as the lowest finite value of their dtype, which may then absorb a score.
bool is_lowest_float(const Number& number);

// Equal for items that hold the same elements in any order, and rarely for others.
std::uint64_t fingerprint(const Item& item);

// A number as Python prints it: "None", "True", "3", "3.0", "nan".
std::string python_text(const Number& number);

// For people: "max 1.25, min -0.5, mean 0.01, norm 3.2", or an argument's value.
std::string summary_text(const Dump& dump, const Item& item);

}  // namespace npuscope::dump
