// Communication that moves its data more slowly than it could.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "profile/advice/culprits.h"

namespace npuscope::profile::advice {

namespace {

// A packet this large gets a link's full bandwidth.
constexpr double kLargePacketMegabytes = 16;
constexpr double kSmallMessageMegabytes = 1;

// Takes the share that `share_of(exchange)` gives of the time in which each operator with details moves data.
template <class ShareOf>
Claim blame_exchanges(RankLedger& ledger, std::string_view what, ShareOf share_of) {
  Nanos saving = 0;
  std::vector<NamedTime> times;
  for (ExchangeAccount& account : ledger.exchanges) {
    const Exchange& exchange = *account.exchange;
    const Nanos before = account.moving;
    if (exchange.details == nullptr || take(account.moving, share_of(exchange)) == 0) continue;
    saving += before - account.moving;
    times.push_back({label_of(exchange), before});
  }
  if (saving == 0) return {};
  return {saving, fmt::format("{}: {}. Exposed time a step: {}.", what,
                              ledger.count_per_step(times.size(), "operator"),
                              largest_of(times, ledger.steps.count()))};
}

// Calls `visit(transport, packets)`, leaving out SDMA, which repeats the others.
template <class Visit>
void for_each_packet_size(const CommunicationOp& op, Visit visit) {
  for (const Transfer& transfer : op.transfers) {
    if (transfer.transport == "SDMA") continue;
    for (const Packets& packets : transfer.packets) visit(transfer.transport, packets);
  }
}

Traffic large_traffic(const Packets& packets) {
  if (packets.megabytes_each < kLargePacketMegabytes) return {};
  return {packets.megabytes_each * static_cast<double>(packets.count), packets.ms};
}

Claim retransmission(RankLedger& ledger) {
  // The network card resends after about four seconds.
  constexpr double kTimeoutMs = 4000;
  // Above this, the transfer is long only because it is huge.
  constexpr double kStalledGigabytesPerSecond = 1;
  return blame_exchanges(ledger, "RDMA transfers that stalled for 4 s or more", [](const Exchange& exchange) {
    return std::ranges::any_of(exchange.details->transfers, [](const Transfer& transfer) {
      return transfer.transport == "RDMA" && transfer.traffic.ms >= kTimeoutMs &&
             transfer.traffic.gigabytes_per_second() < kStalledGigabytesPerSecond;
    });
  });
}

Claim low_bandwidth(RankLedger& ledger) {
  constexpr double kSlowerThan = 0.8;
  constexpr double kHccsGigabytesPerSecond = 18;
  constexpr double kAlignmentBytes = 512;
  // Groups use different links, so each is measured against its own best.
  std::map<std::pair<std::uint64_t, std::string_view>, double> best;
  for (const Exchange& exchange : ledger.steps.exchanges()) {
    if (exchange.details == nullptr) continue;
    for_each_packet_size(*exchange.details, [&](std::string_view transport, const Packets& packets) {
      double& rate = best[{exchange.details->group_hash, transport}];
      rate = std::max({rate, large_traffic(packets).gigabytes_per_second(),
                       transport == "HCCS" ? kHccsGigabytesPerSecond : 0});
    });
  }
  Traffic slow;
  bool any_unaligned = false;
  Claim claim = blame_exchanges(
      ledger, "Large packets at under 80% of their link's bandwidth", [&](const Exchange& exchange) {
        double all_ms = 0;
        double lost_ms = 0;
        for_each_packet_size(*exchange.details, [&](std::string_view transport, const Packets& packets) {
          const Traffic traffic = large_traffic(packets);
          const double rate = best[{exchange.details->group_hash, transport}];
          all_ms += packets.ms;
          if (traffic.ms <= 0 || traffic.gigabytes_per_second() >= kSlowerThan * rate) return;
          lost_ms += traffic.ms - traffic.megabytes / rate;
          slow += traffic;
          any_unaligned =
              any_unaligned || std::fmod(std::round(packets.megabytes_each * 1e6), kAlignmentBytes) != 0;
        });
        return lost_ms > 0 ? lost_ms / all_ms : 0;
      });
  claim.evidence += fmt::format(" They reach {:.1f} GB/s.{}", slow.gigabytes_per_second(),
                                any_unaligned ? " Some are no multiple of 512 bytes." : "");
  return claim;
}

bool is_small(const Exchange& exchange) {
  if (exchange.details == nullptr || exchange.kind == CommunicationKind::point_to_point) return false;
  double largest = 0;
  for (const Transfer& transfer : exchange.details->transfers)
    largest = std::max(largest, transfer.traffic.megabytes);
  return largest > 0 && largest < kSmallMessageMegabytes;
}

Claim small_messages(RankLedger& ledger) {
  constexpr std::size_t kFewestInAStep = 20;
  constexpr double kShareSavedByMerging = 0.75;
  const auto count = static_cast<std::size_t>(std::ranges::count_if(ledger.steps.exchanges(), is_small));
  if (count < kFewestInAStep * ledger.steps.count()) return {};
  return blame_exchanges(ledger, "Collectives of under 1 MB", [](const Exchange& exchange) {
    return is_small(exchange) ? kShareSavedByMerging : 0;
  });
}

constexpr auto kRules = std::to_array<RankRule>({
    {"retransmission", kFault, retransmission,
     "The network drops packets. Check the ports with hccn_tool, and that HCCL_RDMA_TC and HCCL_RDMA_SL "
     "match the switches' lossless queue."},
    {"low_bandwidth", kAvoidable, low_bandwidth,
     "Pad buffers to multiples of 512 bytes, and do not overlap these with kernels that saturate memory. "
     "`cluster` shows whether one link is to blame."},
    {"small_messages", kAvoidable, small_messages,
     "Merge them: larger gradient buckets, or one collective for many small tensors."},
});

}  // namespace

std::span<const RankRule> transfer_rules() { return kRules; }

}  // namespace npuscope::profile::advice
