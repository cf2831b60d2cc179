// Kernels that leave cores or pipes unused.
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "profile/advice/culprits.h"
#include "profile/advice/pipes.h"
#include "profile/analysis/shapes.h"

namespace npuscope::profile::advice {

namespace {

// Shorter kernels are mostly start-up, whatever their counters say.
constexpr Nanos kShortestJudged = 30'000;
// A pipe that is this busy limits its kernel; one below kSlack does not.
constexpr double kSaturated = 0.8;
constexpr double kSlack = 0.5;
// Tuning is taken to win this much of the distance to the ideal.
constexpr double kReachableShare = 0.5;

bool is_judged(const RankLedger& ledger, Row row) {
  return ledger.profile.ops[row].duration >= kShortestJudged &&
         ledger.op_class(row).kind != OpKind::matmul_communication;
}

// The busiest of some pipes; 0 when unknown.
class Pipes {
 public:
  Pipes(const Profile& profile, std::span<const std::string_view> names) {
    for (const std::string_view name : names) {
      if (const Counter* counter = profile.find_counter(name)) counters_.push_back(counter);
    }
  }

  double operator[](Row row) const {
    double busiest = 0;
    for (const Counter* counter : counters_) busiest = std::fmax(busiest, counter->value(row));
    return busiest;
  }

 private:
  std::vector<const Counter*> counters_;
};

bool is_cube(std::string_view core) { return core == "AI_CORE" || core == "MIX_AIC"; }
bool is_vector(std::string_view core) { return core == "AI_VECTOR_CORE" || core == "MIX_AIV"; }

// A chip that is not recorded is taken to have the cores that its kernels use, up to a 910B4's.
Device chip_of(const Profile& profile) {
  constexpr std::uint32_t kCubeCores = 20;
  constexpr std::uint32_t kVectorCores = 40;
  if (!profile.devices.empty() && profile.devices.front().cube_cores > 0) return profile.devices.front();
  Device chip;
  for (const OpInfo& info : profile.op_infos) {
    const std::string_view core = profile.strings[info.core];
    if (is_cube(core)) chip.cube_cores = std::clamp(info.blocks, chip.cube_cores, kCubeCores);
    if (is_vector(core)) chip.vector_cores = std::clamp(info.blocks, chip.vector_cores, kVectorCores);
  }
  return chip;
}

Claim under_occupied(RankLedger& ledger) {
  constexpr double kLeastOccupancy = 0.6;
  const Device chip = chip_of(ledger.profile);
  return blame_kernels(ledger, "Split into too few blocks to use the chip's cores", [&](Row row) {
    if (!is_judged(ledger, row)) return 0.0;
    const std::string_view core = ledger.core(row);
    const double cores = is_cube(core) ? chip.cube_cores : is_vector(core) ? chip.vector_cores : 0;
    const double blocks = ledger.info(row).blocks;
    return blocks > 0 && blocks < cores * kLeastOccupancy ? kReachableShare * (1 - blocks / cores) : 0.0;
  });
}

// Judged against the fastest aligned matmul of the same types in this very profile.
Claim unaligned_matmuls(RankLedger& ledger) {
  constexpr std::int64_t kAlignment = 128;
  constexpr double kSlowerThan = 0.7;
  struct Matmul {
    double flops = 0;
    bool is_aligned = true;
  };
  const Profile& profile = ledger.profile;
  std::vector<Matmul> matmuls(profile.op_infos.size());
  for (std::size_t index = 0; index < matmuls.size(); ++index) {
    const OpClass& op_class = ledger.steps.classes().of_info(index);
    if (op_class.kind != OpKind::matmul) continue;
    Matmul matmul{flop_count(profile, profile.op_infos[index], op_class)};
    for (const Shape& shape : shapes_of(profile, profile.op_infos[index].inputs)) {
      if (shape.size() < 2) continue;
      // A thin matrix is slow because of its size, however it is aligned.
      if (std::min(shape.back(), shape[shape.size() - 2]) < 2 * kAlignment) matmul.flops = 0;
      matmul.is_aligned = matmul.is_aligned && shape.back() % kAlignment == 0;
    }
    matmuls[index] = matmul;
  }
  const auto rate_of = [&](Row row) {
    const Op& op = profile.ops[row];
    return is_judged(ledger, row) ? matmuls[op.info].flops / static_cast<double>(op.duration) : 0;
  };
  std::map<StringId, double> best_rates;
  ledger.steps.for_each_row([&](Row row) {
    if (rate_of(row) == 0 || !matmuls[profile.ops[row].info].is_aligned) return;
    double& best = best_rates[ledger.info(row).inputs.types];
    best = std::max(best, rate_of(row));
  });
  return blame_kernels(ledger, "Slow matmuls whose inner size is no multiple of 128", [&](Row row) {
    if (matmuls[profile.ops[row].info].is_aligned || rate_of(row) == 0) return 0.0;
    const double best = best_rates[ledger.info(row).inputs.types];
    return rate_of(row) < kSlowerThan * best ? kReachableShare * (1 - rate_of(row) / best) : 0.0;
  });
}

// Elementwise kernels are bound by memory by nature, so a type counts only if it takes much of the step.
Claim memory_bound(RankLedger& ledger) {
  constexpr double kDominantShare = 0.1;
  constexpr double kShareSavedInFewerPasses = 0.33;
  const Pipes cube(ledger.profile, kCubeCounters);
  const Pipes vector(ledger.profile, kVectorCounters);
  const Pipes memory(ledger.profile, kMemoryCounters);
  const auto is_bound = [&](Row row) {
    return ledger.op_class(row).kind != OpKind::attention && is_judged(ledger, row) &&
           memory[row] >= kSaturated && std::max(cube[row], vector[row]) < kSlack;
  };
  std::vector<Nanos> time_by_type(ledger.steps.classes().types().size());
  const auto time_of = [&](Row row) -> Nanos& {
    return time_by_type[static_cast<std::size_t>(ledger.op_class(row).type)];
  };
  ledger.steps.for_each_row([&](Row row) { time_of(row) += is_bound(row) ? ledger.kernels[row] : 0; });
  return blame_kernels(
      ledger, "Loads or stores are busy 80% of the time or more, and arithmetic under 50%", [&](Row row) {
        if (time_of(row) == 0 || !is_bound(row)) return 0.0;
        if (ledger.op_class(row).is_matmul()) return kReachableShare * (1 - cube[row] / kSaturated);
        const bool dominates =
            static_cast<double>(time_of(row)) >= kDominantShare * static_cast<double>(ledger.total());
        return dominates ? kShareSavedInFewerPasses : 0.0;
      });
}

Claim idle_pipes(RankLedger& ledger) {
  const Pipes cube(ledger.profile, kCubeCounters);
  const Pipes vector(ledger.profile, kVectorCounters);
  const Pipes memory(ledger.profile, kMemoryCounters);
  return blame_kernels(ledger, "Neither arithmetic nor memory is busy half of the time", [&](Row row) {
    if (!is_judged(ledger, row) || memory[row] == 0) return 0.0;
    const double busiest = std::max({cube[row], vector[row], memory[row]});
    return busiest < kSlack ? kReachableShare * (1 - busiest / kSaturated) : 0.0;
  });
}

constexpr auto kRules = std::to_array<RankRule>({
    {"under_occupied", kAvoidable, under_occupied,
     "Give these more independent work, such as a larger batch, or reshape so that the long axis is not the "
     "reduced one. In "
     "your own kernels, raise the block count to the number of cores."},
    {"unaligned_matmuls", kAvoidable, unaligned_matmuls,
     "Pad the hidden, feed-forward and vocabulary sizes of each rank to multiples of 128."},
    {"memory_bound", kCost, memory_bound,
     "Move fewer bytes: 16-bit or quantised tensors, fusion with a neighbouring kernel, or for matmuls a "
     "larger batch."},
    {"idle_pipes", kCost, idle_pipes,
     "Scalar code or poor tiling holds these back. Try other shapes or a newer CANN; in your own kernels, "
     "use double "
     "buffering and larger tiles."},
});

}  // namespace

std::span<const RankRule> core_use_rules() { return kRules; }

}  // namespace npuscope::profile::advice
