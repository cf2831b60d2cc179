#include "profile/plan/choices.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"

namespace npuscope::profile::plan {

namespace {

// Limits of the search. A fixed value may go beyond them.
constexpr std::int64_t kShortestContextShare = 2048;
constexpr std::uint32_t kLargestMicroBatch = 16;
constexpr std::uint32_t kMostVirtualStages = 8;
constexpr std::uint32_t kMostStages = 128;
constexpr std::size_t kMostChoices = 50'000;

// The divisors of `number` up to `most`, or the fixed value if it is a divisor.
std::vector<std::uint32_t> divisors(std::uint32_t number, std::optional<std::uint32_t> fixed,
                                    std::int64_t most) {
  std::vector<std::uint32_t> found;
  const std::int64_t last = fixed ? *fixed : std::clamp<std::int64_t>(most, 1, number);
  for (std::uint32_t divisor = fixed.value_or(1); divisor <= last; ++divisor) {
    if (number % divisor == 0) found.push_back(divisor);
  }
  return found;
}

// Keeps the layouts that follow a rule. The rule that leaves none is the one to tell the user.
template <class Test>
void require(std::vector<Layout>& layouts, const std::string& rule, Test holds) {
  std::erase_if(layouts, [&](const Layout& layout) { return !holds(layout); });
  if (layouts.empty()) throw usage_error(fmt::format("no layout is possible: {}", rule));
}

}  // namespace

std::vector<Layout> parallel_sizes(const Job& job, const Request& request) {
  const ModelShape& model = job.model.shape;
  const std::int64_t most_cp = job.software.has_fused_attention ? job.sequence / kShortestContextShare : 1;
  std::vector<Layout> layouts;
  for (const std::uint32_t tp : divisors(request.devices, request.tp, job.devices_per_node)) {
    for (const std::uint32_t cp : divisors(request.devices / tp, request.cp, most_cp)) {
      for (const std::uint32_t pp :
           divisors(request.devices / tp / cp, request.pp, std::min(job.model.layers(), kMostStages))) {
        const std::uint32_t dp = request.devices / tp / cp / pp;
        if (layouts.size() > kMostChoices)
          throw usage_error("there are too many layouts to search: fix --tp, --cp or --ep");
        for (const std::uint32_t ep : divisors(dp * cp, request.ep, model.experts)) {
          layouts.push_back(
              {.tp = tp,
               .cp = cp,
               .pp = pp,
               .dp = dp,
               .ep = ep,
               .has_sequence_parallel = tp > 1 && request.has_sequence_parallel.value_or(true)});
        }
      }
    }
  }
  require(
      layouts,
      fmt::format("TP x CP x PP x DP must be the {} devices, and EP must divide CP x DP", request.devices),
      [&](const Layout& layout) { return layout.dp == request.dp.value_or(layout.dp); });
  require(
      layouts,
      fmt::format("TP must divide the {} heads and the {} key-value heads", model.heads, model.kv_heads),
      [&](const Layout& layout) { return model.heads % layout.tp == 0 && model.kv_heads % layout.tp == 0; });
  require(layouts, fmt::format("TP must divide the {} devices of a node", job.devices_per_node),
          [&](const Layout& layout) {
            return request.tp || request.devices <= job.devices_per_node ||
                   job.devices_per_node % layout.tp == 0;
          });
  require(layouts,
          fmt::format("the sequence of {} must split evenly for CP and sequence parallelism", job.sequence),
          [&](const Layout& layout) {
            return (layout.cp == 1 || job.sequence % (2 * layout.cp) == 0) &&
                   (!layout.has_sequence_parallel || job.sequence / layout.cp % layout.tp == 0);
          });
  require(layouts, fmt::format("EP must divide the {} experts", model.experts),
          [&](const Layout& layout) { return std::max<std::int64_t>(model.experts, 1) % layout.ep == 0; });
  require(layouts,
          fmt::format(
              "DP x the micro-batch size must divide the global batch of {}; try a multiple of the devices",
              request.global_batch),
          [&](const Layout& layout) {
            return request.global_batch % layout.dp == 0 &&
                   request.global_batch / layout.dp % request.micro_batch_size.value_or(1) == 0;
          });
  require(layouts,
          fmt::format("each chunk needs one of the {} layers, and virtual stages need a PP above 1 that "
                      "divides the micro-batches",
                      job.model.layers()),
          [&](const Layout& layout) { return !schedules_of(job, request, layout).empty(); });
  return layouts;
}

std::vector<Layout> schedules_of(const Job& job, const Request& request, Layout sizes) {
  std::vector<Layout> layouts;
  const std::uint32_t samples = request.global_batch / sizes.dp;
  // Megatron interleaves two stages only with overlapped transfers, which the simulation does not have.
  const std::uint32_t searched_chunks = sizes.pp > 2 ? kMostVirtualStages : 1;
  const std::uint32_t most_chunks =
      std::min(request.virtual_stages.value_or(searched_chunks), job.model.layers() / sizes.pp);
  for (const std::uint32_t size : divisors(samples, request.micro_batch_size, kLargestMicroBatch)) {
    // With fewer micro-batches than stages, the pipeline never fills.
    if (samples / size < sizes.pp && !layouts.empty()) break;
    sizes.micro_batch_size = size;
    sizes.micro_batches = samples / size;
    for (std::uint32_t chunks = request.virtual_stages.value_or(1); chunks <= most_chunks; ++chunks) {
      if (chunks > 1 && (sizes.pp == 1 || sizes.micro_batches % sizes.pp != 0)) break;
      sizes.virtual_stages = chunks;
      layouts.push_back(sizes);
    }
  }
  return layouts;
}

}  // namespace npuscope::profile::plan
