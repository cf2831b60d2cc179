// Why the device stands idle.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "profile/advice/culprits.h"
#include "profile/advice/gaps.h"

namespace npuscope::profile::advice {

namespace {

constexpr Nanos kShortestStall = 10'000'000;
// How far the host's clock and the device's may disagree.
constexpr Nanos kClockSkew = 20'000;
constexpr double kShareLostToLogging = 0.5;

std::string variable(const Profile& profile, const std::string& name) {
  const auto found = profile.settings.environment.find(name);
  return found == profile.settings.environment.end() ? "" : found->second;
}

Claim garbage_collection(RankLedger& ledger) {
  std::vector<Interval> times;
  for (const HostEvent& event : ledger.profile.host_events) {
    if (event.kind == HostEventKind::garbage_collection) times.push_back({event.start, event.end()});
  }
  return blame_host_times(ledger, "while Python collects garbage", std::move(times));
}

Claim data_loading(RankLedger& ledger) {
  return blame_host_times(ledger, "while the host waits for the data loader",
                          times_of_events(ledger.profile, {"enumerate(DataLoader)"}));
}

// Each one waits for the other ranks' statistics, and the host then waits for the device.
Claim sync_batch_norm(RankLedger& ledger) {
  return blame_host_times(ledger, "while the host is in SyncBatchNorm",
                          times_of_events(ledger.profile, {"SyncBatchNorm"}));
}

Claim online_compilation(RankLedger& ledger) {
  return blame_calls(ledger, "while the host compiles operators or looks up compiled ones",
                     {"aclopCompile", "nvrtcCompile", "cuModuleLoad"});
}

Claim allocator_calls(RankLedger& ledger) {
  return blame_calls(ledger, "while the host gets memory from the driver or returns it",
                     {"aclrtMalloc", "aclrtFree", "aclrtMapMem", "aclrtUnmapMem", "aclMallocMemInner",
                      "cudaMalloc", "cudaFree"});
}

Claim blocking_launches(RankLedger& ledger) {
  if (variable(ledger.profile, "ASCEND_LAUNCH_BLOCKING") != "1") return {};
  return blame_share_of_gaps(ledger,
                             "with ASCEND_LAUNCH_BLOCKING=1, which makes the host wait for every kernel", 1);
}

Claim verbose_logging(RankLedger& ledger) {
  const std::string level = variable(ledger.profile, "ASCEND_GLOBAL_LOG_LEVEL");
  if (level != "0" && level != "1") return {};
  return blame_share_of_gaps(ledger, fmt::format("that may be due to ASCEND_GLOBAL_LOG_LEVEL={}", level),
                             kShareLostToLogging);
}

Claim device_waits(RankLedger& ledger) {
  const Profile& profile = ledger.profile;
  return blame_gaps(ledger, "although the next kernel has been launched", [&](const Gap& gap) {
    const std::uint32_t launch = profile.ops[gap.next].call;
    return launch < profile.calls.size() && profile.calls[launch].end() + kClockSkew < gap.span.start;
  });
}

Claim host_copies(RankLedger& ledger) {
  return blame_calls(ledger, "while the host copies to or from it", {"aclrtMemcpy", "cudaMemcpy"});
}

Claim idle_between_steps(RankLedger& ledger) {
  return blame_gaps(ledger, "between one step's last kernel and the next one's first",
                    &Gap::is_between_steps);
}

Claim host_stalls(RankLedger& ledger) {
  return blame_gaps(ledger, "in long stalls", [](const Gap& gap) { return gap.unclaimed >= kShortestStall; });
}

Claim synchronization(RankLedger& ledger) {
  std::vector<Interval> waits = times_of_calls(
      ledger.profile,
      {"aclrtSynchronize", "cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaEventSynchronize"});
  std::ranges::sort(waits, {}, &Interval::end);
  return blame_gaps(ledger, "after the host has waited for it to run dry", [&](const Gap& gap) {
    // The size of these kernels' output depends on the data, so the host must wait to learn it.
    const std::string_view previous = gap.next > 0 ? ledger.type(gap.next - 1) : "";
    if (previous.starts_with("NonZero") || previous.starts_with("Unique") ||
        previous.starts_with("MaskedSelect"))
      return true;
    const auto wait = std::ranges::lower_bound(waits, gap.span.start - kClockSkew, {}, &Interval::end);
    return wait != waits.end() && wait->end <= gap.span.end && wait->start < gap.span.start;
  });
}

// The run of gaps in which idle time exceeds all other time by most.
std::string worst_stretch(const std::vector<Gap>& gaps) {
  struct Stretch {
    const Gap* first = nullptr;
    const Gap* last = nullptr;
    Nanos idle = 0;

    Nanos length() const { return last->span.end - first->span.start; }
    Nanos excess() const { return first == nullptr ? 0 : idle - (length() - idle); }
  };
  Stretch worst;
  Stretch open;
  for (const Gap& gap : gaps) {
    const Nanos busy = open.last == nullptr ? 0 : gap.span.start - open.last->span.end;
    const bool goes_on = busy >= 0 && open.excess() > busy;
    open = {goes_on ? open.first : &gap, &gap, (goes_on ? open.idle : 0) + gap.unclaimed};
    if (open.excess() > worst.excess()) worst = open;
  }
  if (worst.first == worst.last) return "";
  return fmt::format(" The worst stretch is rows {} to {}: idle for {} of {}.", worst.first->next,
                     worst.last->next, time_text(worst.idle), time_text(worst.length()));
}

std::string worst_parts(const RankLedger& ledger) {
  if (ledger.steps.structure().layers() == 0) return "";
  std::vector<NamedTime> times;
  auto gap = ledger.gaps.begin();
  for (const StepWindow& window : ledger.steps.windows()) {
    for (const Part& part : window.step->parts) {
      times.push_back({std::string(name_of(part.kind))});
      for (; gap != ledger.gaps.end() && gap->next < part.rows.end; ++gap)
        times.back().time += gap->unclaimed;
    }
  }
  return fmt::format(" By part: {}.", largest_of(times, ledger.steps.count()));
}

Claim host_bound(RankLedger& ledger) {
  const std::string places = worst_stretch(ledger.gaps) + worst_parts(ledger);
  Claim claim = blame_share_of_gaps(ledger, "while it waits for the host to launch kernels", 1);
  claim.evidence += places;
  if (ledger.profile.settings.records_stacks.value_or(false)) {
    claim.evidence += " Recording call stacks slows the host, so check with with_stack=False.";
  }
  return claim;
}

constexpr auto kRules = std::to_array<RankRule>({
    {"garbage_collection", kAvoidable, garbage_collection,
     "Call gc.freeze() after start-up, or gc.disable() and collect every few hundred steps on all ranks at "
     "once."},
    {"data_loading", kAvoidable, data_loading,
     "Give the DataLoader more workers, pin_memory=True and a larger prefetch_factor, and keep the data on a "
     "local disk."},
    {"sync_batch_norm", kAvoidable, sync_batch_norm,
     "Use plain BatchNorm or GroupNorm if each rank's batch is large enough for its own statistics."},
    {"online_compilation", kAvoidable, online_compilation,
     "Use the prebuilt kernels: torch_npu.npu.set_compile_mode(jit_compile=False) and "
     "torch_npu.npu.config.allow_internal_format = False.",
     "Warm up before profiling, and keep shapes fixed so that nothing is compiled again."},
    {"allocator_calls", kAvoidable, allocator_calls,
     "Set PYTORCH_NPU_ALLOC_CONF=expandable_segments:True, remove calls to empty_cache(), and leave some "
     "memory free.",
     "Set PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True, remove calls to empty_cache(), and leave some "
     "memory free."},
    {"blocking_launches", kFault, blocking_launches,
     "Unset ASCEND_LAUNCH_BLOCKING; it is only for debugging."},
    {"verbose_logging", kFault, verbose_logging, "Set ASCEND_GLOBAL_LOG_LEVEL=3."},
    {"device_waits", kCost, device_waits,
     "The kernel's stream waits for a copy or for another stream. Look at these gaps in `timeline`, and "
     "start that work earlier."},
    {"host_copies", kCost, host_copies,
     "Copy from pinned memory with non_blocking=True, and create constants on the device once."},
    {"idle_between_steps", kCost, idle_between_steps,
     "Prefetch the next batch, and log, evaluate and save less often or in the background."},
    {"host_stalls", kCost, host_stalls,
     "Profile with CPU activity and with_stack=True to see what the host does there. Data loading, garbage "
     "collection, "
     "compilation and checkpoints are the usual causes."},
    {"synchronization", kCost, synchronization,
     "Avoid .item(), .cpu(), nonzero(), boolean indexing and printing of tensors inside the step."},
    {"host_bound", kCost, host_bound,
     "Launch fewer and larger kernels: a larger micro-batch, fused operators or graph mode. Set "
     "TASK_QUEUE_ENABLE=2 and "
     "CPU_AFFINITY_CONF=1. The profiler slows the host too, so compare with an unprofiled step.",
     "Launch fewer and larger kernels: a larger batch, fused operators, torch.compile or CUDA graphs."},
});

}  // namespace

std::span<const RankRule> idle_rules() { return kRules; }

}  // namespace npuscope::profile::advice
