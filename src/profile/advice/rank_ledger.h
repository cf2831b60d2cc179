#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "profile/analysis/chosen_steps.h"

namespace npuscope::profile::advice {

// A time in which a device runs nothing.
struct Gap {
  Interval span;
  // The operator that ends it.
  Row next = 0;
  bool is_between_steps = false;
  Nanos unclaimed = 0;
};

// The exposed time of a communication operator that no rule has claimed.
struct ExchangeAccount {
  const Exchange* exchange = nullptr;
  Nanos waiting = 0;
  Nanos moving = 0;
  // Between pipeline stages.
  bool is_pipeline = false;
};

// Takes a share, from 0 to 1, out of an account and returns it.
Nanos take(Nanos& account, double share = 1);
// Takes up to `amount`.
Nanos take_up_to(Nanos& account, Nanos amount);

// One rank's steps, divided into accounts that do not overlap. A rule can only save what it takes out of
// them, so savings never count a moment twice, nor add up to more than the steps.
class RankLedger {
 public:
  explicit RankLedger(const ChosenSteps& chosen);

  const ChosenSteps& steps;
  const Profile& profile;
  // By row: the time in which this kernel alone computes.
  std::vector<Nanos> kernels;
  std::vector<Gap> gaps;
  std::vector<ExchangeAccount> exchanges;

  // Of all the steps together, with the pauses between them.
  Nanos total() const { return total_; }
  Nanos idle() const { return total_ - steps.split().computing - steps.split().exposed; }
  // A total or a count over the steps, for one step: "12.3 ms", "28 kernels".
  std::string time_per_step(Nanos total) const;
  std::string count_per_step(std::size_t count, std::string_view noun) const;

  const OpInfo& info(Row row) const { return profile.info(profile.ops[row]); }
  const OpClass& op_class(Row row) const { return steps.classes()[profile.ops[row]]; }
  std::string_view type(Row row) const { return steps.classes().type_name(op_class(row)); }
  std::string_view core(Row row) const { return profile.strings[info(row).core]; }

 private:
  void open_kernels(const StepWindow& window);
  void open_gaps(const StepWindow& window);

  Nanos total_ = 0;
};

// "12.3 ms", "45 us".
std::string time_text(Nanos time);
// "all_reduce (dp)".
std::string label_of(const Exchange& exchange);

}  // namespace npuscope::profile::advice
