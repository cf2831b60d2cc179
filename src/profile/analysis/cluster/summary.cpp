#include "profile/analysis/cluster/summary.h"

#include "profile/analysis/step_times.h"

namespace npuscope::profile {

RankSummary summarise_rank(Profile& profile) {
  return {profile.rank.value_or(0), profile.path, profile.settings, step_times_of(profile),
          std::move(profile.communication)};
}

}  // namespace npuscope::profile
