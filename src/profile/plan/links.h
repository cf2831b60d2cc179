#pragma once

#include "profile/plan/job.h"

namespace npuscope::profile::plan {

// The cost of communication within one group, whose ranks are `stride` apart.
class GroupLinks {
 public:
  GroupLinks(const Job& job, std::uint32_t stride, std::uint32_t size);

  // Of a tensor of `bytes` in all. A reduce-scatter costs the same.
  double all_gather(double bytes) const;
  double all_reduce(double bytes) const { return 2 * all_gather(bytes); }
  // Each rank has `bytes` to share out.
  double all_to_all(double bytes) const;
  // To a neighbour, over the slowest link that the group has.
  double send(double bytes) const;

  bool uses_node_links() const { return local_ > 1; }
  bool uses_network() const { return nodes_ > 1; }

 private:
  double inside(double bytes) const;
  double across(double bytes) const;

  const DeviceModel& device_;
  double size_;
  // Its ranks on one node.
  double local_;
  double nodes_;
};

// Ranks are numbered with TP innermost, then CP, DP and PP; EP takes the ranks that follow TP.
struct LayoutLinks {
  LayoutLinks(const Job& job, const Layout& layout);

  GroupLinks tp;
  GroupLinks cp;
  GroupLinks ep;
  // With the CP ranks, which also hold copies of the parameters.
  GroupLinks dp;
  GroupLinks expert_dp;
  GroupLinks pp;
};

}  // namespace npuscope::profile::plan
