#pragma once

#include "base/value.h"
#include "profile/plan/estimate.h"

// Estimates as tables and trees.
namespace npuscope::profile::plan {

Value estimate_facts(const Job& job, const Estimate& estimate);
Table layout_table(const std::vector<Estimate>& estimates);
Table breakdown_table(const Estimate& estimate);
// Such as "times measured, memory extrapolated, network assumed".
std::string sources_text(const Estimate& estimate);

}  // namespace npuscope::profile::plan
