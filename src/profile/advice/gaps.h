#pragma once

#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "profile/advice/rank_ledger.h"
#include "profile/advice/rule.h"

// The ways in which a rule claims idle time. `when` completes "The device is idle for 5 ms a step ...".
namespace npuscope::profile::advice {

// A call or an event is meant if its name holds any of these.
using Names = std::initializer_list<std::string_view>;

std::vector<Interval> times_of_calls(const Profile& profile, Names names);
std::vector<Interval> times_of_events(const Profile& profile, Names names);

Claim blame_gaps(RankLedger& ledger, std::string_view when, const std::function<bool(const Gap&)>& is_blamed);
Claim blame_share_of_gaps(RankLedger& ledger, std::string_view when, double share);
// The idle time that falls within `times`.
Claim blame_host_times(RankLedger& ledger, std::string_view when, std::vector<Interval> times);
// The idle time during calls into CANN or CUDA. If only their totals are known, an estimate from those.
Claim blame_calls(RankLedger& ledger, std::string_view when, Names names);

}  // namespace npuscope::profile::advice
