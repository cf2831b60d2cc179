#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "profile/analysis/op_class.h"
#include "profile/analysis/overlap.h"
#include "profile/layers/structure.h"

namespace npuscope::profile {

// Between 0 and a day, which keeps the sums of a damaged file's times in range.
Nanos from_ms(double ms);

struct StepWindow {
  const StepStructure* step = nullptr;
  const Overlap* overlap = nullptr;
  Rows rows;
  // From its first operator to its last, or to the next step's first if that comes sooner.
  Interval span;
  // Until the next step's first operator. The last step has none.
  std::optional<Nanos> pause;

  Interval with_pause() const { return {span.start, span.end + pause.value_or(0)}; }
};

// One run of a communication operator, with what the kernel table and the communication files say of it.
struct Exchange {
  CommunicationKind kind = CommunicationKind::other;
  // Its group's, such as "dp". Empty when unknown.
  std::string_view role;
  Nanos duration = 0;
  // While nothing computes. Operators that overlap each other count a moment once.
  Nanos exposed = 0;
  // The part of `duration` in which no data moved. Unknown without `details`.
  Nanos waiting = 0;
  const CommunicationOp* details = nullptr;
};

// One rank's steps, or the one that the user chose, as the analyses that report on a mean step see them.
// Operators outside the marked steps are left out. It points into the profile.
class ChosenSteps {
 public:
  // Throws an input error if the profile has neither operators nor step times for them.
  ChosenSteps(const Profile& profile, std::optional<std::int64_t> step);
  ChosenSteps(const ChosenSteps&) = delete;
  ChosenSteps& operator=(const ChosenSteps&) = delete;

  const Profile& profile() const { return profile_; }
  const OpClasses& classes() const { return classes_; }
  const Structure& structure() const { return structure_; }
  // Empty for a profile that was pruned of its operators.
  const std::vector<StepWindow>& windows() const { return windows_; }
  const std::vector<Exchange>& exchanges() const { return exchanges_; }

  // Each device's step counts as one.
  std::size_t count() const { return count_; }
  // Summed over the steps, without the pauses between them.
  const TimeSplit& split() const { return split_; }

  template <class Visit>
  void for_each_row(Visit visit) const {
    for (const StepWindow& window : windows_) {
      for (Row row = window.rows.begin; row < window.rows.end; ++row) visit(row);
    }
  }

 private:
  void choose_windows(std::optional<std::int64_t> step);
  void collect_exchanges();
  void take_stated_times(std::optional<std::int64_t> step);

  const Profile& profile_;
  OpClasses classes_;
  Structure structure_;
  std::vector<Overlap> overlaps_;
  std::vector<StepWindow> windows_;
  std::vector<Exchange> exchanges_;
  std::size_t count_ = 0;
  TimeSplit split_;
};

}  // namespace npuscope::profile
