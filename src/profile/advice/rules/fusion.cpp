// Several kernels where one would do.
#include <algorithm>
#include <array>

#include "base/text.h"
#include "profile/advice/culprits.h"
#include "profile/analysis/shapes.h"

namespace npuscope::profile::advice {

namespace {

// A fused kernel still reads its inputs and writes its outputs.
constexpr double kShareSavedByFusing = 0.5;
// How far the other kernels of an unfused norm or attention may lie from the one that marks it.
constexpr Row kReach = 12;
constexpr std::size_t kShortestChain = 3;

// Small arithmetic, as against matmuls and the kernels that are already fused.
bool is_elementwise(const RankLedger& ledger, Row row) {
  const OpKind kind = ledger.op_class(row).kind;
  return (kind == OpKind::other || kind == OpKind::cast) && ledger.core(row) != "AI_CPU";
}

Claim unfused_norms(RankLedger& ledger) {
  // After the root come the scaling by it and the scaling by the weight.
  constexpr Row kKernelsAfterRoot = 2;
  const auto rows = static_cast<Row>(ledger.kernels.size());
  Culprits culprits(ledger);
  for (const Row first : ledger.steps.structure().forward_norm_rows) {
    Row end = std::min(first + kReach, rows);
    for (Row row = first; row < end && is_elementwise(ledger, row); ++row) {
      if (ledger.op_class(row).arithmetic == Arithmetic::root)
        end = std::min(end, row + 1 + kKernelsAfterRoot);
      culprits.blame(row, kShareSavedByFusing);
    }
  }
  return culprits.claim("Norms computed step by step");
}

Claim unfused_attention(RankLedger& ledger) {
  const auto rows = static_cast<Row>(ledger.kernels.size());
  // A router's softmax also lies between matmuls, but not between batched ones.
  const auto is_batched_matmul = [&](Row row) {
    if (ledger.op_class(row).kind != OpKind::matmul) return false;
    const std::string type = to_lower(ledger.type(row));
    return contains(type, "batch") || contains(type, "bmm");
  };
  Culprits culprits(ledger);
  Row blamed_until = 0;
  ledger.steps.for_each_row([&](Row softmax) {
    if (ledger.op_class(softmax).kind != OpKind::softmax) return;
    Row before = softmax;
    Row after = softmax;
    while (before > 0 && softmax - before < kReach && !is_batched_matmul(before)) --before;
    while (after + 1 < rows && after - softmax < kReach && !is_batched_matmul(after)) ++after;
    if (!is_batched_matmul(before) || !is_batched_matmul(after)) return;
    for (Row row = std::max(before, blamed_until); row <= after; ++row)
      culprits.blame(row, kShareSavedByFusing);
    blamed_until = after + 1;
  });
  return culprits.claim("Attention computed as matmul, softmax and matmul");
}

bool is_fused_update(const RankLedger& ledger, Row row) {
  if (ledger.op_class(row).kind != OpKind::optimizer) return false;
  const std::string type = to_lower(ledger.type(row));
  return type.starts_with("apply") || contains(type, "adam") || contains(type, "lamb") ||
         contains(type, "sgd");
}

Claim unfused_optimizer(RankLedger& ledger) {
  Culprits culprits(ledger);
  for (const StepWindow& window : ledger.steps.windows()) {
    for (const Part& part : window.step->parts) {
      if (part.kind != PartKind::optimizer) continue;
      bool is_fused = false;
      for (Row row = part.rows.begin; row < part.rows.end && !is_fused; ++row) {
        is_fused = is_fused_update(ledger, row);
      }
      for (Row row = part.rows.begin; row < part.rows.end && !is_fused; ++row)
        culprits.blame(row, kShareSavedByFusing);
    }
  }
  return culprits.claim("An optimizer that makes several passes over the weights");
}

// By index in `op_infos`: the elements of the first input; 0 without shapes.
std::vector<double> input_sizes(const RankLedger& ledger) {
  std::vector<double> sizes(ledger.profile.op_infos.size());
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    const Shape shape = shape_at(ledger.profile, ledger.profile.op_infos[index].inputs, 0);
    sizes[index] = shape.empty() ? 0 : element_count(shape);
  }
  return sizes;
}

// Among neighbouring elementwise kernels, those of different types on tensors of one size are taken to
// feed one another. Fused, they would take no less than the longest of them.
Claim fusible_chains(RankLedger& ledger) {
  const std::vector<double> sizes = input_sizes(ledger);
  const auto size_of = [&](Row row) { return sizes[ledger.profile.ops[row].info]; };
  const auto duration_of = [&](Row row) { return ledger.profile.ops[row].duration; };
  Culprits culprits(ledger);
  std::vector<Row> run;
  const auto close_run = [&] {
    if (run.size() >= kShortestChain) std::ranges::stable_sort(run, {}, size_of);
    for (auto next = run.begin(); run.end() - next >= std::ptrdiff_t{kShortestChain};) {
      const std::span chain(next, std::ranges::upper_bound(next, run.end(), size_of(*next), {}, size_of));
      next += std::ssize(chain);
      const auto differs = [&](Row row) {
        return ledger.op_class(row).type != ledger.op_class(chain[0]).type;
      };
      if (chain.size() < kShortestChain || size_of(chain[0]) == 0 || std::ranges::none_of(chain, differs))
        continue;
      const Row longest = *std::ranges::max_element(chain, {}, duration_of);
      for (const Row row : chain) culprits.blame(row, row == longest ? 0 : kShareSavedByFusing);
    }
    run.clear();
  };
  ledger.steps.for_each_row([&](Row row) { is_elementwise(ledger, row) ? run.push_back(row) : close_run(); });
  close_run();
  return culprits.claim("Memory-bound chains of elementwise kernels on tensors of one size");
}

constexpr auto kRules = std::to_array<RankRule>({
    {"unfused_norms", kAvoidable, unfused_norms,
     "Use torch_npu.npu_rms_norm or torch.nn.LayerNorm; in MindSpeed, --use-fused-rmsnorm.",
     "Use torch.nn.RMSNorm or torch.nn.LayerNorm, or torch.compile."},
    {"unfused_attention", kAvoidable, unfused_attention,
     "Use scaled_dot_product_attention or torch_npu.npu_fusion_attention; in MindSpeed, --use-flash-attn.",
     "Use scaled_dot_product_attention."},
    {"unfused_optimizer", kCost, unfused_optimizer,
     "Use a fused optimizer, such as torch_npu.optim.NpuFusedAdamW.", "Pass fused=True to the optimizer."},
    {"fusible_chains", kCost, fusible_chains,
     "Replace each chain by a fused operator (cross entropy, SwiGLU, rotary embedding), or let torch.compile "
     "fuse it."},
});

}  // namespace

std::span<const RankRule> fusion_rules() { return kRules; }

}  // namespace npuscope::profile::advice
