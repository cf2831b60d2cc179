#pragma once

#include <optional>
#include <vector>

#include "dump/analysis/compare/comparison.h"
#include "dump/analysis/compare/conditioning.h"
#include "dump/analysis/op_family.h"

namespace npuscope::dump {

// How far a value may be from its partner with nothing at fault.
struct Allowance {
  // For the elements, and for the shift of the norm and the mean.
  double error = 0;
  double shift = 0;
  // The change of scale that the operands pass on.
  double gain = 0;

  // How far a difference's norm and mean are from what that change predicts.
  double shift_of(const Difference& difference) const;
  // Above 1 if the difference is not explained.
  double score(const Difference& difference) const;
};

// Follows the rounding errors of one rank through its entries. docs/accuracy.md gives the reasoning.
class ErrorModel {
 public:
  // What an entry's operands bring to it, as far as that is explained.
  struct Carried {
    Operands operands;
    Family family = Family::other;
    double error = 0;
    double shift = 0;
    double gain = 0;
    double roundoff = 0;
    // It takes indices or a mask that rounding may have changed.
    bool follows_decision = false;
  };

  ErrorModel(const Comparison& comparison, std::span<const Family> families);

  Allowance allow_input(const Row& row) const;
  Carried carried_into(std::uint32_t position) const;
  // A tolerance takes the place of the call's own rounding.
  Allowance allow_output(const Carried& carried, const Row& row, std::optional<double> tolerance) const;
  // Call this for each entry, in order, once its rows have their reasons.
  void record(std::uint32_t position, const Carried& carried);

  // The largest error so far.
  double level() const { return overall_.error; }

 private:
  struct Level {
    double error = 0;
    double shift = 0;
  };

  std::uint64_t identity(const Row& row) const;
  Level known(const Row& row) const;
  Level explained(const Row& row, bool is_saved) const;
  bool is_opaque(const Entry& entry, Family family) const;

  const Comparison& comparison_;
  std::span<const Family> families_;
  // For each entry: whether it is a module with others inside, and its backward entry.
  std::vector<bool> is_container_;
  std::vector<std::uint32_t> backward_of_;
  // The errors of earlier outputs, by which they are recognised when they come back as inputs.
  HashMap<std::uint64_t, Level> produced_;
  Level recent_;
  Level overall_;
  double largest_gradient_ = 0;
  bool has_decided_ = false;
};

}  // namespace npuscope::dump
