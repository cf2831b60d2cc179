#pragma once

#include <memory>

#include "base/table.h"
#include "dump/analysis/compare/comparison.h"

namespace npuscope::dump {

// Which of msprobe's sets of columns a table has.
struct RowLayout {
  enum class Mode : std::uint8_t { statistics, checksums, tensors };

  Mode mode = Mode::statistics;
  bool has_stacks = false;
};

// By what both dumps hold.
RowLayout layout_of(const Comparison& comparison);

// A row for each of the target's values in execution order: msprobe's columns, then ours.
Table row_table(const std::shared_ptr<const Comparison>& comparison, RowLayout layout);

}  // namespace npuscope::dump
