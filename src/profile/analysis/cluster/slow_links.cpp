#include "profile/analysis/cluster/slow_links.h"

#include <cmath>
#include <map>
#include <set>

#include "profile/analysis/cluster/quantile.h"

namespace npuscope::profile {

namespace {

// Of the peers' median bandwidth. Healthy links of real jobs lie within a tenth of each other.
constexpr double kSlowShare = 0.75;
// Less than this shows latency, not bandwidth.
constexpr double kLeastMegabytes = 1;
// Of the step.
constexpr double kSmallestCost = 0.001;

struct Sample {
  std::uint32_t source = 0;
  std::optional<std::uint32_t> target;
  Traffic traffic;
};

struct Likeness {
  std::string transport;
  std::string_view role;
  bool has_collectives = false;
  // A sum over a rank's links is not compared with single links.
  bool is_sum = false;
  // Bandwidth grows with size.
  long size_class = 0;

  auto operator<=>(const Likeness&) const = default;
};

std::map<Likeness, std::vector<Sample>> samples_of(const Cluster& cluster) {
  std::map<Likeness, std::vector<Sample>> samples;
  for (const ClusterGroup& group : cluster.groups) {
    std::map<std::tuple<std::string, std::uint32_t, std::optional<std::uint32_t>>, Traffic> sums;
    for (const auto& [id, step] : group.steps) {
      for (const GlobalLink& link : step.total_links) {
        if (link.source != link.target)
          sums[{link.link->transport, link.source, link.target}] += link.traffic;
      }
      for (const SharedOp& op : step.ops) {
        for (const Share& share : op) {
          for (const Transfer& transfer : share.op->transfers) {
            sums[{transfer.transport, cluster.ranks[share.rank].rank, std::nullopt}] += transfer.traffic;
          }
        }
      }
    }
    for (const auto& [key, traffic] : sums) {
      const auto& [transport, source, target] = key;
      if (transport == kAllCopies || traffic.megabytes < kLeastMegabytes || traffic.ms <= 0) continue;
      samples[{transport, group.role, group.has_collectives, !target,
               std::lround(std::log2(traffic.megabytes))}]
          .push_back({source, target, traffic});
    }
  }
  return samples;
}

}  // namespace

std::vector<SlowLink> find_slow_links(const Cluster& cluster) {
  std::map<std::tuple<std::uint32_t, std::optional<std::uint32_t>, std::string>, SlowLink> suspects;
  for (const auto& [likeness, peers] : samples_of(cluster)) {
    std::vector<double> bandwidths;
    bandwidths.reserve(peers.size());
    for (const Sample& peer : peers) bandwidths.push_back(peer.traffic.gigabytes_per_second());
    const double typical = upper_median(bandwidths);
    for (const Sample& peer : peers) {
      if (peer.traffic.gigabytes_per_second() >= kSlowShare * typical) continue;
      const SlowLink blank{peer.source, peer.target, likeness.transport, std::string(likeness.role)};
      SlowLink& link =
          suspects.try_emplace({peer.source, peer.target, likeness.transport}, blank).first->second;
      link.traffic += peer.traffic;
      link.expected_ms += peer.traffic.megabytes / typical;
    }
  }

  std::vector<SlowLink> slow;
  std::set<std::pair<std::uint32_t, std::string>> explained;
  const auto steps = static_cast<double>(cluster.step_count());
  const double least_cost = kSmallestCost * cluster.step_ms();
  for (auto& [key, link] : suspects) {
    link.cost_ms = (link.traffic.ms - link.expected_ms) / steps;
    if (link.cost_ms < least_cost) continue;
    if (link.target) explained.insert({{link.source, link.transport}, {*link.target, link.transport}});
    slow.push_back(std::move(link));
  }
  std::erase_if(slow, [&](const SlowLink& link) {
    return !link.target && explained.contains({link.source, link.transport});
  });
  std::ranges::stable_sort(slow, std::greater(), &SlowLink::cost_ms);
  return slow;
}

}  // namespace npuscope::profile
