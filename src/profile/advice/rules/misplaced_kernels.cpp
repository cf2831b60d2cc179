// Kernels that run on the wrong core or at the wrong clock, or that only rearrange data.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "profile/advice/culprits.h"

namespace npuscope::profile::advice {

namespace {

constexpr double kLeastFrequencyDrop = 0.05;
constexpr Nanos kShortestAiCpuKernel = 20'000;
constexpr double kShareSavedOnAnAiCore = 0.9;
// Some casts and transposes are part of the model.
constexpr double kNeedlessShare = 0.5;

struct Clock {
  std::vector<FrequencySample> samples;
  double nominal_mhz = 0;

  // A sample holds until the next one.
  double mean_mhz(Interval span) const {
    auto next = std::ranges::upper_bound(samples, span.start, {}, &FrequencySample::time);
    double mhz = next == samples.begin() ? nominal_mhz : next[-1].mhz;
    double cycles = 0;
    Nanos time = span.start;
    for (; next != samples.end() && next->time < span.end; ++next) {
      cycles += mhz * static_cast<double>(next->time - time);
      time = next->time;
      mhz = next->mhz;
    }
    return (cycles + mhz * static_cast<double>(span.end - time)) / static_cast<double>(span.length());
  }
};

std::map<std::uint32_t, Clock> clocks_of(const Profile& profile) {
  std::map<std::uint32_t, Clock> clocks;
  for (const FrequencySample& sample : profile.frequencies) {
    if (sample.mhz == 0) continue;
    Clock& clock = clocks[sample.device];
    clock.samples.push_back(sample);
    clock.nominal_mhz = std::max<double>(clock.nominal_mhz, sample.mhz);
  }
  for (auto& [id, clock] : clocks) {
    std::ranges::stable_sort(clock.samples, {}, &FrequencySample::time);
    const auto device = std::ranges::find(profile.devices, id, &Device::id);
    if (device != profile.devices.end() && device->core_mhz > 0) clock.nominal_mhz = device->core_mhz;
  }
  return clocks;
}

Claim frequency_drop(RankLedger& ledger) {
  const std::map<std::uint32_t, Clock> clocks = clocks_of(ledger.profile);
  if (clocks.empty()) return {};
  const bool is_one_device = ledger.profile.ops.front().device == ledger.profile.ops.back().device;
  Culprits culprits(ledger);
  double nominal_mhz = 0;
  double lowest_mhz = 0;
  ledger.steps.for_each_row([&](Row row) {
    const Op& op = ledger.profile.ops[row];
    // Older kernel tables do not say which device they are of.
    const auto clock = clocks.size() == 1 && is_one_device ? clocks.begin() : clocks.find(op.device);
    if (ledger.kernels[row] == 0 || clock == clocks.end() || ledger.core(row) == "AI_CPU") return;
    const double mhz = clock->second.mean_mhz({op.start, op.end()});
    const double drop = 1 - mhz / clock->second.nominal_mhz;
    if (drop < kLeastFrequencyDrop) return;
    culprits.blame(row, drop);
    lowest_mhz = nominal_mhz == 0 ? mhz : std::min(lowest_mhz, mhz);
    nominal_mhz = clock->second.nominal_mhz;
  });
  return culprits.claim(
      fmt::format("Run at as little as {:.0f} MHz rather than {:.0f}", lowest_mhz, nominal_mhz));
}

// GetNext runs on the AI CPU too, but spends its time waiting for the host.
Claim data_queue(RankLedger& ledger) {
  return blame_kernels(ledger, "Waiting for the data queue",
                       [&](Row row) { return ledger.type(row) == "GetNext" ? 1 : 0; });
}

Claim ai_cpu_ops(RankLedger& ledger) {
  return blame_kernels(ledger, "On the AI CPU", [&](Row row) {
    const bool is_slow =
        ledger.core(row) == "AI_CPU" && ledger.profile.ops[row].duration >= kShortestAiCpuKernel;
    return is_slow ? kShareSavedOnAnAiCore : 0;
  });
}

Claim casts(RankLedger& ledger) {
  return blame_kernels(ledger, "Changing only the data type", [&](Row row) {
    return ledger.op_class(row).kind == OpKind::cast ? kNeedlessShare : 0;
  });
}

Claim layout_changes(RankLedger& ledger) {
  return blame_kernels(ledger, "Only transposing, reformatting or copying", [&](Row row) {
    const OpKind kind = ledger.op_class(row).kind;
    return kind == OpKind::layout || kind == OpKind::copy ? kNeedlessShare : 0;
  });
}

constexpr auto kRules = std::to_array<RankRule>({
    {"frequency_drop", kFault, frequency_drop,
     "The chip is throttled. Check its temperature and power with npu-smi, and the node's cooling."},
    {"data_queue", kAvoidable, data_queue,
     "Give the dataset pipeline more parallel workers and a deeper prefetch."},
    {"ai_cpu_ops", kFault, ai_cpu_ops,
     "These have no AI Core kernel for their types. Use int32, float32 or 16-bit tensors rather than 64-bit "
     "ones, or an "
     "equivalent operator."},
    {"casts", kCost, casts,
     "Keep tensors in one type through a chain of operators, and cast weights once rather than at each use."},
    {"layout_changes", kCost, layout_changes,
     "Store tensors in the order that their consumer wants, and drop needless contiguous() and clone() "
     "calls. Against TransData, "
     "set torch_npu.npu.config.allow_internal_format = False.",
     "Store tensors in the order that their consumer wants, and drop needless contiguous(), clone() and to() "
     "calls."},
});

}  // namespace

std::span<const RankRule> misplaced_kernel_rules() { return kRules; }

}  // namespace npuscope::profile::advice
