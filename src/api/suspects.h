#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/answer.h"
#include "dump/analysis/exchanges.h"

// What `compare` and `overflow` both say of their suspects.
namespace npuscope::api {

struct Suspects {
  // Absent if nothing is wrong.
  std::optional<dump::Suspect> origin;
  // The other ranks that show the same at the same entry.
  std::vector<std::uint32_t> other_ranks;
  // Of the origin's step, the worst first.
  std::vector<dump::Suspect> further;
};

// `units` are ordered by step. The origin is in the first step that has a suspect.
Suspects rank_suspects(std::span<const dump::RankFindings* const> units);

// Sets `origin` and `suspects` and, if there is an origin, opens the page with `headline` and the evidence.
void report_suspects(const Suspects& suspects, std::string_view headline, Answer& answer);

Table suspect_table(std::string name, std::string meaning, std::vector<dump::Suspect> suspects);
void show_suspects(const Table& suspects, bool has_ranks, Answer& answer);

// "The operator itself is the cause", and so on.
std::string cause_sentence(const dump::Suspect& suspect);

}  // namespace npuscope::api
