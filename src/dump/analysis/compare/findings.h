#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "dump/analysis/compare/comparison.h"
#include "dump/analysis/compare/tolerances.h"
#include "dump/analysis/compare/verdict.h"
#include "dump/analysis/exchanges.h"
#include "dump/mapping.h"

namespace npuscope::dump {

struct LoneCall {
  std::string name;
  std::string source;
  bool is_targets = true;
  std::optional<std::uint32_t> step;
  std::optional<std::uint32_t> rank;
};

// The worst entry of a stretch, for a plot of error against time.
struct TracePoint {
  std::uint32_t position = 0;
  std::string name;
  std::string module_path;
  double error = 0;
  double allowed = 0;
  bool is_suspect = false;
};

// All that is kept of one rank's comparison. Its size does not follow that of the dumps.
struct CompareFindings : RankFindings {
  // The entries that came closest to being suspects, the closest first.
  std::vector<Suspect> closest;
  std::size_t paired_entries = 0;
  // The first of the calls that only one run made, and their numbers for the target and for golden.
  std::vector<LoneCall> lone_calls;
  std::array<std::size_t, 2> lone_counts{};
  std::array<std::size_t, kResultNames.size()> rows_by_result{};
  // The tensors that were compared, and the most telling way in which any was.
  std::size_t compared_tensors = 0;
  Basis basis = Basis::nothing;
  std::string first_bit_difference;
  std::string first_dtype_difference;
  std::vector<TracePoint> trace;
};

// Pairs, measures and judges the two dumps of `comparison`, filling in the rest of it.
CompareFindings compare(Comparison& comparison, const Mapping& mapping, const Tolerances& tolerances,
                        std::size_t trace_points);

}  // namespace npuscope::dump
