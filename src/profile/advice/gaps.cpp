#include "profile/advice/gaps.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hash_map.h"
#include "base/shortened.h"
#include "base/text.h"
#include "profile/advice/culprits.h"

namespace npuscope::profile::advice {

namespace {

bool holds_any(std::string_view text, Names names) {
  return std::ranges::any_of(names, [&](std::string_view name) { return contains(text, name); });
}

template <class Event>
std::vector<Interval> times_of(const Profile& profile, const std::vector<Event>& events, Names names) {
  HashMap<StringId, bool> is_meant;
  std::vector<Interval> times;
  for (const Event& event : events) {
    const auto [known, is_new] = is_meant.try_emplace(event.name);
    if (is_new) known.value() = holds_any(profile.strings[event.name], names);
    if (known->second) times.push_back({event.start, event.end()});
  }
  return times;
}

template <class AmountOf>
Claim take_from_gaps(RankLedger& ledger, std::string_view when, AmountOf amount_of) {
  Nanos saving = 0;
  std::size_t count = 0;
  std::pair<Nanos, const Gap*> largest;
  for (Gap& gap : ledger.gaps) {
    const Nanos taken = gap.unclaimed > 0 ? take_up_to(gap.unclaimed, amount_of(gap)) : 0;
    if (taken == 0) continue;
    saving += taken;
    ++count;
    if (taken > largest.first) largest = {taken, &gap};
  }
  if (largest.second == nullptr) return {};
  const Gap& worst = *largest.second;
  return {saving,
          fmt::format(
              "The device is idle for {} a step {} ({}). The worst gap, of {}, is before row {} ({}).",
              ledger.time_per_step(saving), when, ledger.count_per_step(count, "gap"),
              time_text(worst.span.length()), worst.next, shortened(ledger.type(worst.next), kLongestName))};
}

}  // namespace

std::vector<Interval> times_of_calls(const Profile& profile, Names names) {
  return times_of(profile, profile.calls, names);
}

std::vector<Interval> times_of_events(const Profile& profile, Names names) {
  return times_of(profile, profile.host_events, names);
}

Claim blame_gaps(RankLedger& ledger, std::string_view when,
                 const std::function<bool(const Gap&)>& is_blamed) {
  return take_from_gaps(ledger, when, [&](const Gap& gap) { return is_blamed(gap) ? gap.unclaimed : 0; });
}

Claim blame_share_of_gaps(RankLedger& ledger, std::string_view when, double share) {
  return take_from_gaps(ledger, when, [&](Gap copy) { return take(copy.unclaimed, share); });
}

Claim blame_host_times(RankLedger& ledger, std::string_view when, std::vector<Interval> times) {
  if (times.empty()) return {};
  const IntervalSet busy(std::move(times));
  return take_from_gaps(ledger, when, [&](const Gap& gap) { return busy.total(gap.span); });
}

Claim blame_calls(RankLedger& ledger, std::string_view when, Names names) {
  const Profile& profile = ledger.profile;
  if (!profile.calls.empty()) return blame_host_times(ledger, when, times_of_calls(profile, names));
  // The calls are taken to be spread evenly over the profile.
  double total = 0;
  for (const CallTotal& calls : profile.call_totals) {
    if (holds_any(profile.strings[calls.name], names)) total += static_cast<double>(calls.total);
  }
  if (total <= 0) return {};
  const auto length = static_cast<double>(ledger.steps.windows().front().overlap->span.length());
  return blame_share_of_gaps(ledger, fmt::format("{}, going by the calls' totals", when), total / length);
}

}  // namespace npuscope::profile::advice
