#pragma once

#include <array>
#include <string>

#include "base/table.h"
#include "dump/analysis/compare/comparison.h"

// Spells values as the cells of msprobe's result file do. A null item is a row's missing partner.
namespace npuscope::dump::vendor_cells {

inline constexpr std::array kStatistics = {&Statistics::max, &Statistics::min, &Statistics::mean,
                                           &Statistics::norm};
using Statistic = Number Statistics::*;

Cell dtype(const Dump& dump, const Item* item);
Cell shape(const Dump& dump, const Item* item);
Cell statistic(const Dump& dump, const Item* item, Statistic which);
Cell checksum(const Dump& dump, const Item* item, TextStore& store);

Cell statistic_difference(const Comparison& comparison, const Row& row, Statistic which);
Cell statistic_percentage(const Comparison& comparison, const Row& row, Statistic which, TextStore& store);

enum class Metric : std::uint8_t {
  cosine,
  distance,
  max_error,
  max_relative_error,
  one_thousandth,
  five_thousandths
};
Cell metric(const Comparison& comparison, const Row& row, Metric which);

// "['a', 'b']".
std::string python_list(std::span<const std::string> texts);

}  // namespace npuscope::dump::vendor_cells
