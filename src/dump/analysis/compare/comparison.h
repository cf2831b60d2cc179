#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dump/dump.h"
#include "tensor/distance.h"

namespace npuscope::dump {

// What two values were compared by, from the least telling.
enum class Basis : std::uint8_t { nothing, checksum, statistics, sketch, elements, value };

enum class Mismatch : std::uint8_t { none, kind, shape, non_finite };

// How far a value is from its partner. Errors are relative to the tensors' own scale, so that a mean near
// zero is no alarm.
struct Difference {
  // The relative L2 distance, or what the statistics show of it. Infinite for a mismatch.
  float error = 0;
  // The signed change of the norm and of the mean. Rounding errors average out of these, faults do not.
  float gain = 0;
  float offset = 0;
  // The range of the relative changes of the norm and the two extremes, which a wrong factor moves as one.
  float least_gain = -1;
  float most_gain = 1;
  // The larger of the two sides' L2 norm and largest magnitude, and golden's mean over the rms.
  double norm = 0;
  double peak = 0;
  float bias = 0;
  // The relative error of storing it in the coarser of the two dtypes; 0 for integers.
  float roundoff = 0;
  Basis basis = Basis::nothing;
  Mismatch mismatch = Mismatch::none;
  // By the checksums, where they can be compared.
  std::optional<bool> bits_equal;
};

// Why a row has its result.
enum class Reason : std::uint8_t {
  agrees,
  unmatched,
  nothing_recorded,
  unreadable,
  uninitialised,
  bits_differ,
  gradient_flag_differs,
  shape_differs,
  harmless,
  may_flip,
  inherited,
  cause,
  unexplained,
};

// One for each of the target's items.
struct Row {
  std::uint32_t entry = 0;
  std::uint32_t golden_entry = kNone;
  std::uint32_t golden_item = kNone;
  // Into `Comparison::tensor_pairs`.
  std::uint32_t tensor_pair = kNone;
  Difference difference;
  // The error that the inputs and rounding explain, and the least tolerance that lets an output pass.
  float allowed = 0;
  float passing_tolerance = 0;
  Reason reason = Reason::unmatched;
};

struct TensorPair {
  TensorDistance distance;
  // msprobe's metrics leave out imaginary parts.
  std::optional<TensorDistance> real_distance;
  // Why there is no distance.
  std::string failure;
};

// One rank's step in two runs.
struct Comparison {
  Dump target;
  Dump golden;
  // For each of the target's entries, golden's or `kNone`.
  std::vector<std::uint32_t> partners;
  std::vector<Row> rows;
  std::vector<TensorPair> tensor_pairs;

  std::span<const Row> rows_of(const Entry& entry) const {
    return std::span(rows).subspan(entry.first_item, entry.item_count);
  }
  const Item& item_of(const Row& row) const { return target.items[&row - rows.data()]; }
  // Null if it has none.
  const Item* partner_of(const Row& row) const {
    return row.golden_item == kNone ? nullptr : &golden.items[row.golden_item];
  }
};

}  // namespace npuscope::dump
