#pragma once

#include <optional>
#include <vector>

#include "profile/layers/structure.h"

namespace npuscope::profile {

enum class NormMark : std::uint8_t { none, forward, backward };

// A profile's rows as the search for layers sees them.
class Kernels {
 public:
  Kernels(const Profile& profile, const OpClasses& classes);

  const Profile& profile() const { return profile_; }
  const OpClass& operator[](Row row) const { return classes_[row]; }
  const OpInfo& info(Row row) const { return profile_.info(profile_.ops[row]); }
  // Set on the first row of each norm, fused or not.
  NormMark norm(Row row) const { return norms_[row]; }
  bool is_backward(Row row) const { return classes_[row].is_backward || norms_[row] == NormMark::backward; }
  // Whether `row` runs beside the stream of `main`, so that its place in the order is a matter of chance.
  bool is_beside(Row row, Row main) const {
    return classes_[row].is_communication() || info(row).core == random_core_ ||
           profile_.ops[row].stream != profile_.ops[main].stream;
  }

  // `test` takes a row.
  template <class Test>
  std::optional<Row> first(Rows rows, Test test) const {
    for (Row row = rows.begin; row < rows.end; ++row) {
      if (test(row)) return row;
    }
    return std::nullopt;
  }
  template <class Test>
  std::optional<Row> last(Rows rows, Test test) const {
    for (Row row = rows.end; row > rows.begin; --row) {
      if (test(row - 1)) return row - 1;
    }
    return std::nullopt;
  }

  // Tests for `first` and `last`.
  auto of_kind(OpKind kind) const {
    return [this, kind](Row row) { return classes_[row].kind == kind; };
  }
  auto of_norm(NormMark mark) const {
    return [this, mark](Row row) { return norms_[row] == mark; };
  }
  auto matmul() const {
    return [this](Row row) { return classes_[row].is_matmul(); };
  }
  auto point_to_point() const {
    return [this](Row row) { return classes_[row].is_point_to_point(); };
  }
  auto backward() const {
    return [this](Row row) { return is_backward(row); };
  }

 private:
  std::optional<Row> nearby(Row origin, int reach, Arithmetic wanted) const;
  void mark_unfused_norm(Row row);

  const Profile& profile_;
  std::vector<OpClass> classes_;
  std::vector<NormMark> norms_;
  // The random number generator always has a stream of its own, which level 0 does not show.
  std::optional<StringId> random_core_;
};

}  // namespace npuscope::profile
