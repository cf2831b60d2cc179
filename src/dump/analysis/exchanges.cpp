#include "dump/analysis/exchanges.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace npuscope::dump {

namespace {

using Side = Exchange::Side;

void add_transfer(std::vector<Exchange>& exchanges, const Dump& dump, std::uint32_t position,
                  std::string_view operation, std::int64_t peer) {
  const bool sends = contains(operation, "send");
  const std::int64_t rank = dump.rank.value_or(0);
  const std::array from_to = {sends ? rank : peer, sends ? peer : rank};
  exchanges.push_back(
      {.channel = Hash()(from_to), .position = position, .side = sends ? Side::sender : Side::receiver});
}

void add_exchanges(std::vector<Exchange>& exchanges, const Dump& dump, std::uint32_t position) {
  const Entry& entry = dump.entries[position];
  const std::string operation = plain_name(dump.strings[entry.op]);
  const bool is_transfer = contains(operation, "send") || contains(operation, "rec");
  const auto first = static_cast<std::ptrdiff_t>(exchanges.size());
  std::string group;
  for (const Item& item : dump.items_of(entry)) {
    if (item.role != Role::input) continue;
    const std::string_view slot = dump.strings[item.slot];
    const std::string_view text = dump.strings[item.text];
    const auto* const number = std::get_if<std::int64_t>(&item.statistics.max);
    if (slot == "input.group" || contains(dump.strings[item.dtype], "ProcessGroup")) {
      group = text;
    } else if (is_transfer && item.kind == ItemKind::number && number != nullptr &&
               (slot == "input.1" || slot == "input.dst" || slot == "input.src")) {
      add_transfer(exchanges, dump, position, operation, *number);
    } else if (const auto peer = parse_number<std::int64_t>(text.substr(text.find(' ') + 1));
               is_transfer && peer) {
      add_transfer(exchanges, dump, position, text, *peer);
    }
  }
  if (!is_transfer) exchanges.push_back({Hash()(operation + group), position});
  // The sends of a batch do not wait for its receives.
  std::ranges::stable_sort(exchanges.begin() + first, exchanges.end(), {}, &Exchange::side);
}

// Lamport's clock: it replays the exchanges, and each leaves its receivers later than its senders were.
class Replay {
 public:
  struct Outcome {
    std::uint32_t time = 0;
    std::size_t link = 0;
  };

  explicit Replay(std::span<const RankFindings* const> ranks) : states_(ranks.size()) {
    HashMap<std::array<std::uint64_t, 2>, std::size_t> link_by_call;
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
      HashMap<std::uint64_t, std::uint64_t> calls;
      states_[rank].exchanges = ranks[rank]->exchanges;
      for (const Exchange& exchange : ranks[rank]->exchanges) {
        const std::array call = {exchange.channel, calls[exchange.channel]++};
        const std::size_t link = link_by_call.emplace(call, links_.size()).first->second;
        if (link == links_.size()) links_.emplace_back();
        if (exchange.side != Side::receiver) {
          ++links_[link].missing;
          links_[link].error = std::max(links_[link].error, exchange.error);
        }
        states_[rank].outcomes.push_back({0, link});
      }
      ready_.push_back(rank);
    }
    run();
  }

  std::uint32_t time_after(std::size_t rank, std::size_t exchange) const {
    return states_[rank].outcomes[exchange].time;
  }
  // The largest error that any rank put into an exchange.
  float error_in(std::size_t rank, std::size_t exchange) const {
    return links_[states_[rank].outcomes[exchange].link].error;
  }

 private:
  struct Link {
    std::uint32_t missing = 0;
    std::uint32_t time = 0;
    float error = 0;
    std::vector<std::size_t> waiting;
  };
  struct State {
    std::span<const Exchange> exchanges;
    std::vector<Outcome> outcomes;
    std::size_t arrived = 0;
    std::size_t passed = 0;
    std::uint32_t time = 0;
  };

  void run() {
    for (std::size_t unfinished = 0; unfinished < states_.size();) {
      const State& state = states_[unfinished];
      if (!ready_.empty()) {
        const std::size_t rank = ready_.back();
        ready_.pop_back();
        advance(rank);
      } else if (state.passed < state.exchanges.size()) {
        // Asynchronous calls may be recorded in an order that would deadlock.
        release(links_[state.outcomes[state.passed].link]);
      } else {
        ++unfinished;
      }
    }
  }

  void advance(std::size_t rank) {
    for (State& state = states_[rank]; state.passed < state.exchanges.size(); ++state.passed) {
      const Side side = state.exchanges[state.passed].side;
      Link& link = links_[state.outcomes[state.passed].link];
      if (state.arrived == state.passed) {
        ++state.arrived;
        if (side != Side::receiver) {
          link.time = std::max(link.time, state.time + 1);
          if (link.missing > 1) {
            --link.missing;
          } else {
            release(link);
          }
        }
      }
      if (side != Side::sender && link.missing > 0) return link.waiting.push_back(rank);
      state.outcomes[state.passed].time = state.time = std::max(state.time + 1, link.time);
    }
  }

  void release(Link& link) {
    link.missing = 0;
    ready_.insert(ready_.end(), link.waiting.begin(), link.waiting.end());
    link.waiting = {};
  }

  std::vector<State> states_;
  std::vector<Link> links_;
  std::vector<std::size_t> ready_;
};

}  // namespace

std::vector<Exchange> exchanges_of(const Dump& dump, std::span<const Family> families) {
  std::vector<Exchange> exchanges;
  for (std::uint32_t position = 0; position < dump.entries.size(); ++position) {
    if (families[position] == Family::collective && dump.entries[position].kind == EntryKind::op) {
      add_exchanges(exchanges, dump, position);
    }
  }
  return exchanges;
}

std::vector<Suspect> in_causal_order(std::span<const RankFindings* const> ranks) {
  const Replay replay(ranks);
  struct Placed {
    std::tuple<std::uint32_t, bool, std::uint32_t> order;
    const Suspect* suspect;
  };
  std::vector<Placed> placed;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const std::vector<Exchange>& exchanges = ranks[rank]->exchanges;
    for (const Suspect& suspect : ranks[rank]->suspects) {
      const auto passed = static_cast<std::size_t>(
          std::ranges::upper_bound(exchanges, suspect.position, {}, &Exchange::position) - exchanges.begin());
      if (passed == 0) {
        placed.push_back({{0, true, suspect.position}, &suspect});
        continue;
      }
      const Exchange& last = exchanges[passed - 1];
      const bool is_after = last.position < suspect.position;
      const bool was_received = !is_after || (last.side == Side::receiver && suspect.cause() == Cause::input);
      // What is allowed grows in proportion to the error that goes in.
      const float worst = replay.error_in(rank, passed - 1);
      if (was_received && worst > last.error && worst >= suspect.score() * last.expected) continue;
      placed.push_back(
          {{replay.time_after(rank, passed - 1), is_after, suspect.position - last.position}, &suspect});
    }
  }
  std::ranges::stable_sort(placed, {}, &Placed::order);
  std::vector<Suspect> suspects;
  suspects.reserve(placed.size());
  for (const Placed& place : placed) suspects.push_back(*place.suspect);
  return suspects;
}

}  // namespace npuscope::dump
