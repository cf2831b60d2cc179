#include "report/profile/link_matrix.h"

#include <map>

#include "report/cells.h"

namespace npuscope::report {

namespace {

struct Link {
  std::int64_t source = 0;
  std::int64_t target = 0;
  std::string transport;
  double megabytes = 0;
  double ms = 0;
};

}  // namespace

Table link_matrix(const Value& links) {
  const auto sources = cells_of(links, "source");
  const auto targets = cells_of(links, "target");
  const auto transports = cells_of(links, "transport");
  const auto megabytes = cells_of(links, "moved_mb");
  const auto times = cells_of(links, "moving_ms");
  std::map<std::tuple<std::int64_t, std::int64_t, std::string_view>, Link> sums;
  for (std::size_t row = 0; row < sources.size(); ++row) {
    const auto source = sources[row].integer();
    const auto target = targets[row].integer();
    if (!source || !target || source == target) continue;
    const std::string_view transport = transports[row].text();
    Link& link =
        sums.try_emplace({*source, *target, transport}, Link{*source, *target, std::string(transport)})
            .first->second;
    link.megabytes += megabytes[row].real().value_or(0);
    link.ms += times[row].real().value_or(0);
  }
  std::vector<Link> rows;
  rows.reserve(sums.size());
  for (auto& [key, link] : sums) rows.push_back(std::move(link));
  return TableOf<Link>("link_matrix", "Traffic between ranks, over all steps and groups", std::move(rows))
      .add({"source", "The sending rank"}, &Link::source)
      .add({"target", "The receiving rank"}, &Link::target)
      .add({"transport", "The kind of link"}, &Link::transport)
      .add({"moved_mb", "What it carried", "MB", 3}, &Link::megabytes)
      .add({"moving_ms", "The time that took", "ms", 3}, &Link::ms)
      .add({"bandwidth_gb_s", "The one over the other", "GB/s", 3},
           [](const Link& link) {
             return link.ms > 0 ? std::optional(link.megabytes / link.ms) : std::nullopt;
           })
      .table();
}

}  // namespace npuscope::report
