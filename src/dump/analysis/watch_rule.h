#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "dump/category.h"
#include "tensor/scan.h"

// MindSpore's watchpoint conditions, under its names, numbers and parameters.
namespace npuscope::dump {

enum class Quantity : std::uint8_t {
  nan_count,
  inf_count,
  non_finite_count,
  max,
  min,
  max_min,
  mean,
  abs_mean,
  sd,
  zero_percentage,
  range_percentage,
  abs_mean_update_ratio,
  changed_count,
};

enum class Comparison : std::uint8_t { gt, lt, ge, le };

struct Threshold {
  Quantity quantity;
  Comparison comparison;
  double limit;

  bool holds_for(double value) const;
  // "abs_mean_gt".
  std::string name() const;
  // "abs_mean 0.5 > 0.1", or "abs_mean > 0.1" without a value.
  std::string text(std::string_view value = {}) const;
};

inline constexpr int kOperatorOverflow = 2;
inline constexpr int kInitialization = 14;

// It hits if any of its thresholds holds.
struct WatchRule {
  std::string name;
  int condition = 0;
  // It watches only that category, and of that only these operator types, in lower case.
  std::optional<Category> category;
  std::vector<std::string> operator_types;
  // Constants and inputs, such as an axis or a flag, are often zero on purpose.
  bool skips_arguments = false;
  std::vector<Threshold> thresholds;
  ValueRange range{};
  Closeness closeness{.rtol = 1e-5, .atol = 1e-8};
  bool equal_nan = false;
  double epsilon = kUpdateRatioEpsilon;

  bool uses(Quantity quantity) const;
  bool needs_previous() const {
    return uses(Quantity::abs_mean_update_ratio) || uses(Quantity::changed_count);
  }
  // What makes it hit, for people.
  std::string text() const;
};

// Reads "ID[:parameter=value,...]". Throws a usage error that says what is allowed.
WatchRule parse_watch_rule(std::string_view text);

std::vector<WatchRule> recommended_rules();

}  // namespace npuscope::dump
