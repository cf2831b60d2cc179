#pragma once

#include <algorithm>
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
  // For a shift that the extremes share, which chance explains less well.
  double common_shift = shift;

  // Something measured of a difference, and how large it may be.
  struct Test {
    double value = 0;
    double limit = 0;

    // Above 1 if it is not explained.
    double score() const { return value == 0 ? 0 : value / limit; }
  };
  // The error first, then the shifts.
  std::array<Test, 3> tests(const Difference& difference) const;
  // The worst of theirs.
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
    // Small errors may move its elements across a threshold.
    bool has_threshold = false;
    // `error` was measured on the elements of all that the outputs depend on.
    bool sees_elements = true;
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

    void raise(Level other) { *this = {std::max(error, other.error), std::max(shift, other.shift)}; }
  };

  std::uint64_t identity(const Row& row) const;
  std::optional<Level> known(const Row& row) const;
  Level explained(const Row& row, bool is_saved) const;

  bool is_rectified(const Entry& entry, const Row& row) const;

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
  // Both runs have taken optimiser steps.
  bool has_trained_;
  // The forward pass has a ReLU or the like, recorded or not.
  bool has_kinks_ = false;
  // An index or a mask has been computed from values that had errors.
  bool has_decided_ = false;
};

}  // namespace npuscope::dump
