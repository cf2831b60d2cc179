#include "profile/plan/flags.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace npuscope::profile::plan {

namespace {

// Virtual stages must be equally long, so MindSpeed pads the short ones with layers that do nothing.
std::string split_flags(const Layout& layout) {
  const std::vector<std::uint32_t>& chunks = layout.chunk_layers;
  const auto [shortest, longest] = std::ranges::minmax(chunks);
  if (layout.virtual_stages == 1)
    return shortest == longest ? "" : fmt::format(" --num-layer-list {}", fmt::join(chunks, ","));
  std::string flags = fmt::format(" --num-layers-per-virtual-pipeline-stage {}", longest);
  if (shortest == longest) return flags;
  std::vector<std::size_t> idle;
  for (std::size_t slot = 0; slot < longest * chunks.size(); ++slot) {
    if (slot % longest >= chunks[slot / longest]) idle.push_back(slot);
  }
  return flags +
         fmt::format(" --num-layers {} --noop-layers {}", longest * chunks.size(), fmt::join(idle, ","));
}

}  // namespace

std::string launch_flags(const Job& job, const Layout& layout) {
  std::string flags =
      fmt::format("--tensor-model-parallel-size {} --pipeline-model-parallel-size {}", layout.tp, layout.pp);
  if (layout.cp > 1)
    flags += fmt::format(" --context-parallel-size {} --context-parallel-algo megatron_cp_algo", layout.cp);
  if (job.model.shape.experts > 0) flags += fmt::format(" --expert-model-parallel-size {}", layout.ep);
  if (layout.has_sequence_parallel) flags += " --sequence-parallel";
  flags += split_flags(layout);
  flags += fmt::format(" --micro-batch-size {} --global-batch-size {}", layout.micro_batch_size,
                       std::uint64_t{layout.micro_batch_size} * layout.micro_batches * layout.dp);
  if (layout.has_distributed_optimizer) flags += " --use-distributed-optimizer";
  if (job.software.overlaps_gradient_sync) flags += " --overlap-grad-reduce";
  if (layout.recomputed_layers > 0) {
    flags += fmt::format(" --recompute-granularity full --recompute-method block --recompute-num-layers {}",
                         layout.recomputed_layers);
  } else if (job.software.recomputes_attention) {
    flags += " --recompute-granularity selective";
  }
  return flags;
}

}  // namespace npuscope::profile::plan
