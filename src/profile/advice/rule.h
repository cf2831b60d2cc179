#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/time.h"

namespace npuscope::profile::advice {

class RankLedger;
struct JobLedger;

// The share of the step that a finding must save. Every run has some costs, a tuned run has few of
// the avoidable ones, and a healthy run has no faults at all.
inline constexpr double kCost = 0.03;
inline constexpr double kAvoidable = 0.01;
inline constexpr double kFault = 0.0005;

struct Claim {
  // Taken out of the ledger's accounts.
  Nanos saving = 0;
  std::string evidence;
};

template <class Ledger>
struct Rule {
  std::string_view kind;
  double least_share = kCost;
  Claim (*claim)(Ledger&) = nullptr;
  std::string_view remedy;
  // Only where the remedy is particular to the NPU.
  std::string_view gpu_remedy;
};
using RankRule = Rule<RankLedger>;
using JobRule = Rule<JobLedger>;

// Each family is one file in rules/. Rules claim in the order listed, so a specific cause goes before a
// general one.
std::span<const RankRule> idle_rules();
std::span<const RankRule> misplaced_kernel_rules();
std::span<const RankRule> fusion_rules();
std::span<const RankRule> core_use_rules();
std::span<const RankRule> transfer_rules();
std::span<const JobRule> job_rules();

}  // namespace npuscope::profile::advice
