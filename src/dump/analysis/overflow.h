#pragma once

#include <cstddef>

#include "dump/analysis/exchanges.h"
#include "dump/dump.h"

namespace npuscope::dump {

struct OverflowFindings : RankFindings {
  std::size_t entries = 0;
  // Those with statistics or an overflow flag to judge by.
  std::size_t examined = 0;
  // Those whose outputs hold a NaN or an infinity by accident, and before the first of them on purpose.
  std::size_t affected = 0;
  std::size_t deliberate = 0;
};

// The first entry whose outputs hold a NaN or an infinity, and the next few that make one from healthy
// inputs. Masks and buffers that are not yet written do not count.
OverflowFindings find_overflows(const Dump& dump);

}  // namespace npuscope::dump
