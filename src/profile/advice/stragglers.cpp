#include "profile/advice/stragglers.h"

#include <fmt/core.h>

#include "base/text.h"
#include "profile/advice/rank_ledger.h"
#include "profile/analysis/cluster/slow_links.h"
#include "profile/analysis/cluster/slow_ranks.h"

namespace npuscope::profile::advice {

Stragglers find_stragglers(const Cluster& cluster) {
  Stragglers found;
  for (const SlowRank& slow : find_slow_ranks(cluster).slow) {
    found.ranks.push_back(
        {fmt::format("Rank {} arrives last at {} of {}, and its peers wait {} a step. It computes {} and "
                     "idles {} longer than they do.",
                     slow.rank, with_thousands(slow.last_arrivals), counted(slow.collectives, "collective"),
                     time_text(from_ms(slow.cost_ms)), time_text(from_ms(slow.extra_computing_ms)),
                     time_text(from_ms(slow.extra_free_ms))),
         from_ms(slow.cost_ms), from_ms(slow.extra_computing_ms)});
  }
  for (const SlowLink& slow : find_slow_links(cluster)) {
    const Traffic expected{slow.traffic.megabytes, slow.expected_ms};
    found.links.push_back(
        {fmt::format("{} from rank {}{} reaches {:.1f} GB/s, where its peers reach {:.1f}.", slow.transport,
                     slow.source, slow.target ? fmt::format(" to rank {}", *slow.target) : "",
                     slow.traffic.gigabytes_per_second(), expected.gigabytes_per_second()),
         from_ms(slow.cost_ms)});
  }
  return found;
}

}  // namespace npuscope::profile::advice
