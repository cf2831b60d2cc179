#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profile/read/capture/chip.h"

namespace npuscope::profile::capture {

enum class CoreKind : std::uint8_t { cube, vector };

struct EventWeight {
  std::uint16_t event = 0;
  double weight = 1;
};

// How a column follows from S, the weighted sum of its events' counts.
enum class Formula : std::uint8_t {
  // S.
  amount,
  // S over the cycles.
  ratio,
  // That ratio of the side's time.
  time,
  // S, in bits, over the time of the cycles at the nominal frequency.
  bandwidth,
  // The first event's count over the second's.
  quotient,
  // The chip has no such unit, but the vendor's tables keep the column.
  absent,
};

struct Metric {
  // The column's name without its side's prefix.
  std::string name;
  Formula formula = Formula::amount;
  std::vector<EventWeight> events;
  // Its unit belongs to this kind of core, so op_summary has the column.
  bool is_listed = true;
};

// The columns of a metric set, such as "PipeUtilization", in the vendor's order. On a chip with two sides
// those of the given kind of core are listed. `events` is the list that the capture recorded.
std::vector<Metric> metrics_of(const Chip& chip, CoreKind core, std::string_view set,
                               const std::vector<std::uint16_t>& events);

}  // namespace npuscope::profile::capture
