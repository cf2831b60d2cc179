#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "dump/analysis/measurement.h"
#include "dump/analysis/watch_rule.h"

namespace npuscope::dump {

// Why a rule could not be checked on a tensor.
enum class Obstacle : std::uint8_t {
  none,
  has_nan,
  has_infinity,
  has_nan_and_infinity,
  no_previous,
  previous_not_comparable,
  no_elements,
  no_overflow_records,
};
inline constexpr std::size_t kObstacleCount = static_cast<std::size_t>(Obstacle::no_overflow_records) + 1;

std::string_view obstacle_text(Obstacle obstacle);
// The bits that MindSpore's checker sets for it.
int vendor_error_code(Obstacle obstacle);

struct Verdict {
  bool is_hit = false;
  Obstacle obstacle = Obstacle::none;
  // Of a hit: the first threshold that holds, and its quantity. Where recorded statistics only bound the
  // quantity, `value` is the bound that proves the hit.
  std::optional<Threshold> threshold;
  std::optional<double> value;
  bool is_exact = true;
  // Every threshold that holds.
  std::string reason;
};

// What was measured for one rule in particular.
struct RuleMeasurement {
  Estimate count_in_range;
  std::optional<TensorChange> change;
  // Why there is no `change`.
  Obstacle change_obstacle = Obstacle::no_elements;
};

Verdict judge(const WatchRule& rule, const Measurement& tensor, const RuleMeasurement& own);

}  // namespace npuscope::dump
