#pragma once

#include "profile/plan/choices.h"
#include "profile/plan/estimate.h"

namespace npuscope::profile::plan {

struct SearchResult {
  // The fastest layout that fits for each choice of TP, CP, PP and EP, fastest first.
  std::vector<Estimate> candidates;
  // If none fits, the one that needs the least memory.
  std::optional<Estimate> smallest;
  std::uint64_t layouts_tried = 0;
};

// Returns the best `count`.
SearchResult search_layouts(const Job& job, const Calibration& calibration, const Request& request,
                            std::size_t count);

}  // namespace npuscope::profile::plan
