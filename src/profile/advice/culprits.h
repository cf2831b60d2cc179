#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/advice/rank_ledger.h"
#include "profile/advice/rule.h"

namespace npuscope::profile::advice {

// Of a type or a list of shapes in evidence. GPU kernels have names of hundreds of characters.
inline constexpr std::size_t kLongestName = 48;

// The kernels from which one rule saves time, and the evidence that names the worst of them.
class Culprits {
 public:
  explicit Culprits(RankLedger& ledger) : ledger_(ledger) {}

  // Takes a share of what is left of the kernel's time.
  void blame(Row row, double share);
  // "<what>: <n> kernels, <time> a step. Most: <type> [<shapes>] <time>, ..."
  Claim claim(std::string_view what) const;

 private:
  struct Runs {
    Row row = 0;
    Nanos duration = 0;
    Nanos saving = 0;
  };

  RankLedger& ledger_;
  // By index in `Profile::op_infos`.
  std::vector<Runs> by_info_;
  std::size_t count_ = 0;
};

// Blames each kernel for the share that `share_of(row)` gives, if any.
template <class ShareOf>
Claim blame_kernels(RankLedger& ledger, std::string_view what, ShareOf share_of) {
  Culprits culprits(ledger);
  ledger.steps.for_each_row([&](Row row) {
    if (ledger.kernels[row] > 0) culprits.blame(row, share_of(row));
  });
  return culprits.claim(what);
}

struct NamedTime {
  std::string name;
  Nanos time = 0;
};

// "a 12.0 ms, b 3.1 ms" for the few largest. Times of one name are added.
std::string largest_of(const std::vector<NamedTime>& times, std::size_t step_count = 1);

}  // namespace npuscope::profile::advice
