#include "profile/plan/links.h"

#include <algorithm>
#include <cmath>

namespace npuscope::profile::plan {

namespace {

double transfer_ms(const Network& network, double bytes, double hops) {
  return bytes / (network.gigabytes_per_second * 1e6) + hops * network.latency_us / 1e3;
}

}  // namespace

GroupLinks::GroupLinks(const Job& job, std::uint32_t stride, std::uint32_t size)
    : device_(job.device),
      size_(size),
      local_(std::clamp(job.devices_per_node / stride, 1U, size)),
      nodes_(std::ceil(size_ / local_)) {}

double GroupLinks::inside(double bytes) const {
  if (!uses_node_links()) return 0;
  return device_.has_mesh ? transfer_ms(device_.node, bytes / (local_ - 1), 1)
                          : transfer_ms(device_.node, bytes, local_ - 1);
}

double GroupLinks::across(double bytes) const {
  return uses_network() ? transfer_ms(device_.cluster, bytes, std::ceil(std::log2(nodes_))) : 0;
}

// Each rank first exchanges its node's share with its peers on the other nodes.
double GroupLinks::all_gather(double bytes) const {
  return across(bytes / local_ * (nodes_ - 1) / nodes_) + inside(bytes * (local_ - 1) / local_);
}

double GroupLinks::all_to_all(double bytes) const {
  return std::max(inside(bytes * (local_ - 1) / size_), across(bytes * (size_ - local_) / size_));
}

double GroupLinks::send(double bytes) const {
  return size_ > 1 ? transfer_ms(uses_network() ? device_.cluster : device_.node, bytes, 1) : 0;
}

LayoutLinks::LayoutLinks(const Job& job, const Layout& layout)
    : tp(job, 1, layout.tp),
      cp(job, layout.tp, layout.cp),
      ep(job, layout.tp, layout.ep),
      dp(job, layout.tp, layout.cp * layout.dp),
      expert_dp(job, layout.tp * layout.ep, std::max(1U, layout.cp * layout.dp / layout.ep)),
      pp(job, layout.tp * layout.cp * layout.dp, layout.pp) {}

}  // namespace npuscope::profile::plan
