#include "profile/advice/rank_ledger.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace npuscope::profile::advice {

namespace {

// A device needs about this long between two kernels even when its queue is full.
constexpr Nanos kDispatchLatency = 3'000;

ExchangeAccount open_account(const Exchange& exchange, const Settings& settings) {
  const bool may_have_stages = !settings.parallelism || settings.parallelism->pipeline > 1;
  const bool is_send = exchange.kind == CommunicationKind::point_to_point;
  // The first and last stage share the embedding, so its gradient waits for the pipeline to drain.
  const bool is_pipeline =
      may_have_stages &&
      (exchange.role == "embd" || (is_send && (exchange.role.empty() || exchange.role.starts_with("pp"))));
  ExchangeAccount account{.exchange = &exchange, .moving = exchange.exposed, .is_pipeline = is_pipeline};
  if (exchange.details != nullptr && exchange.duration > 0) {
    account.waiting =
        take(account.moving, static_cast<double>(exchange.waiting) / static_cast<double>(exchange.duration));
  } else if (is_pipeline && is_send) {
    account.waiting = take(account.moving);
  }
  return account;
}

}  // namespace

Nanos take(Nanos& account, double share) {
  if (share >= 1) return take_up_to(account, account);
  return share > 0 ? take_up_to(account, static_cast<Nanos>(static_cast<double>(account) * share)) : 0;
}

Nanos take_up_to(Nanos& account, Nanos amount) {
  amount = std::max<Nanos>(0, std::min(amount, account));
  account -= amount;
  return amount;
}

RankLedger::RankLedger(const ChosenSteps& chosen)
    : steps(chosen), profile(chosen.profile()), kernels(profile.ops.size()), total_(chosen.split().span) {
  for (const StepWindow& window : steps.windows()) {
    total_ += window.pause.value_or(0);
    open_kernels(window);
    open_gaps(window);
  }
  exchanges.reserve(steps.exchanges().size());
  for (const Exchange& exchange : steps.exchanges())
    exchanges.push_back(open_account(exchange, profile.settings));
}

void RankLedger::open_kernels(const StepWindow& window) {
  // Of the kernels so far, the one that ends last. It is alone from `shared_until` on.
  std::optional<Row> last;
  Nanos shared_until = window.span.start;
  const auto credit_until = [&](Nanos time) {
    if (last)
      kernels[*last] +=
          std::max<Nanos>(0, std::min({time, profile.ops[*last].end(), window.span.end}) - shared_until);
  };
  for (Row row = window.rows.begin; row < window.rows.end; ++row) {
    const Op& op = profile.ops[row];
    if (op_class(row).is_communication() || is_communication(profile, info(row))) continue;
    credit_until(op.start);
    const Nanos last_end = last ? profile.ops[*last].end() : op.start;
    shared_until = std::max({shared_until, op.start, std::min(op.end(), last_end)});
    if (op.end() >= last_end) last = row;
  }
  credit_until(window.span.end);
}

void RankLedger::open_gaps(const StepWindow& window) {
  const std::vector<Interval>& free = window.overlap->free.intervals();
  const Interval whole = window.with_pause();
  Row next = window.rows.begin;
  for (auto gap = std::ranges::lower_bound(free, whole.start, {}, &Interval::start);
       gap != free.end() && gap->end <= whole.end; ++gap) {
    if (gap->length() <= kDispatchLatency) continue;
    while (next + 1 < profile.ops.size() && next < window.rows.end && profile.ops[next].start < gap->end)
      ++next;
    gaps.push_back({*gap, next, gap->start >= window.span.end, gap->length() - kDispatchLatency});
  }
}

std::string RankLedger::time_per_step(Nanos total) const {
  return time_text(total / static_cast<Nanos>(steps.count()));
}

std::string RankLedger::count_per_step(std::size_t count, std::string_view noun) const {
  if (count >= steps.count()) return counted((count + steps.count() / 2) / steps.count(), noun);
  return fmt::format("{} in {}", counted(count, noun), counted(steps.count(), "step"));
}

std::string time_text(Nanos time) {
  constexpr double kLongestInMs = 10'000;
  if (to_ms(time) >= kLongestInMs) return fmt::format("{:.1f} s", to_ms(time) / 1e3);
  return to_ms(time) < 1 ? fmt::format("{:.0f} us", to_us(time)) : fmt::format("{:.1f} ms", to_ms(time));
}

std::string label_of(const Exchange& exchange) {
  if (exchange.role.empty()) return std::string(name_of(exchange.kind));
  return fmt::format("{} ({})", name_of(exchange.kind), exchange.role);
}

}  // namespace npuscope::profile::advice
