#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dump/analysis/op_family.h"
#include "dump/analysis/suspect.h"
#include "dump/dump.h"

// Puts the suspects of several ranks in the order of cause and effect, from a small summary of each rank.
namespace npuscope::dump {

// A rank's part in a collective, a send or a receive.
struct Exchange {
  enum class Side : std::uint8_t { member, sender, receiver };

  // The k-th calls on one channel belong together: one operation in one group, or one pair of ranks.
  std::uint64_t channel = 0;
  std::uint32_t position = 0;
  // The relative error of what this rank put in, and the part of it that was explained.
  float error = 0;
  float expected = 0;
  Side side = Side::member;
};

std::vector<Exchange> exchanges_of(const Dump& dump, std::span<const Family> families);

// What one rank found in one step, in execution order.
struct RankFindings {
  std::optional<std::uint32_t> step;
  std::optional<std::uint32_t> rank;
  std::vector<Suspect> suspects;
  std::vector<Exchange> exchanges;
};

// The suspects of one step's ranks, each after all that could have reached it. One whose error came from
// another rank is left out. The time is linear in the exchanges.
std::vector<Suspect> in_causal_order(std::span<const RankFindings* const> ranks);

}  // namespace npuscope::dump
