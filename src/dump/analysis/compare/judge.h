#pragma once

#include <optional>
#include <vector>

#include "dump/analysis/compare/comparison.h"
#include "dump/analysis/compare/tolerances.h"
#include "dump/analysis/exchanges.h"

namespace npuscope::dump {

// How one entry fared, by the output that came closest to its limit.
struct EntryScore {
  std::uint32_t row = kNone;
  float error = 0;
  float allowed = 0;
  // The two are of the norm's or the mean's shift rather than of the elements.
  bool is_shift = false;
  bool is_suspect = false;

  double score() const { return error == 0 ? 0 : error / allowed; }
};

struct Judgement {
  // One for each of the target's entries.
  std::vector<EntryScore> scores;
  std::vector<Exchange> exchanges;
  // The first entry with an output whose checksum differs.
  std::optional<std::uint32_t> first_bit_difference;
};

// Gives every row its reason. An entry is a suspect if its outputs are off by more than the errors of its
// inputs and the rounding of its dtypes explain.
Judgement judge(Comparison& comparison, const Tolerances& tolerances);

}  // namespace npuscope::dump
