#include "profile/layers/schedule.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "base/interleaving.h"

namespace npuscope::profile {

namespace {

constexpr std::uint32_t kMostChunks = 64;

// What tells the forward passes of one chunk from those of another.
struct PassForm {
  std::uint32_t layers = 0;
  bool has_embedding = false;
  bool has_loss = false;

  bool operator==(const PassForm&) const = default;
};

struct PassOrder {
  std::vector<PassForm> forward;
  std::uint32_t backward = 0;
  // Forward passes before the first backward one.
  std::uint32_t warm_up = 0;
  bool is_pipelined = false;
};

PassOrder read_order(const std::vector<Part>& parts) {
  PassOrder order;
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const PartKind kind = parts[index].kind;
    order.is_pipelined |= kind == PartKind::pipeline;
    order.backward += kind == PartKind::backward;
    if (kind != PartKind::forward) continue;
    order.warm_up += order.backward == 0;
    order.forward.push_back({static_cast<std::uint32_t>(parts[index].layers.size()),
                             index > 0 && parts[index - 1].kind == PartKind::embedding,
                             index + 1 < parts.size() && parts[index + 1].kind == PartKind::loss});
  }
  return order;
}

bool explains(const Interleaving& interleaving, const std::vector<PassForm>& forms) {
  for (std::uint32_t pass = 0; pass < forms.size(); ++pass) {
    if (forms[pass] != forms[interleaving.forward(pass).chunk * interleaving.group]) return false;
  }
  return true;
}

// A middle stage's chunks all look alike, but interleaving lengthens its warm-up.
std::uint32_t chunks_by_warm_up(const PassOrder& order, PipelinePlace place) {
  const auto passes = static_cast<std::uint32_t>(order.forward.size());
  if (order.backward != passes || order.forward[0].has_embedding || order.forward[0].has_loss) return 1;
  for (std::uint32_t chunks = 1; chunks <= std::min(passes, kMostChunks); ++chunks) {
    const Interleaving interleaving{passes / chunks, chunks, place.stages};
    if (passes % chunks != 0 || (chunks > 1 && interleaving.micro_batches < place.stages)) continue;
    // Given only one group of micro-batches, some versions run every forward pass first.
    const bool may_run_ahead = chunks > 1 && interleaving.micro_batches == place.stages;
    if (may_run_ahead && order.warm_up == passes) return chunks;
    if (std::min(passes, interleaving.warm_up(place.stage) + 1) == order.warm_up) return chunks;
  }
  return 1;
}

Interleaving find_interleaving(const PassOrder& order, const std::optional<PipelinePlace>& place) {
  const auto& forms = order.forward;
  const auto passes = static_cast<std::uint32_t>(forms.size());
  if (passes == 0 || (order.backward == 0 && !order.is_pipelined)) return {passes};
  const auto second = std::ranges::find_if(forms, [&](const PassForm& form) { return form != forms[0]; });
  if (second == forms.end()) {
    const std::uint32_t chunks = place ? chunks_by_warm_up(order, *place) : 1;
    return {passes / chunks, chunks, chunks > 1 ? place->stages : 1};
  }
  const auto third = std::find_if(second, forms.end(), [&](const PassForm& form) { return form != *second; });
  const auto group = static_cast<std::uint32_t>(std::gcd(second - forms.begin(), third - second));
  for (std::uint32_t chunks = 2; chunks <= std::min(passes / group, kMostChunks); ++chunks) {
    const Interleaving interleaving{passes / chunks, chunks, group};
    // A profile that was cut short also has passes that differ, but they neither return nor run backward.
    const bool is_whole = order.backward == passes || interleaving.micro_batches > group;
    if (passes % chunks == 0 && is_whole && explains(interleaving, forms)) return interleaving;
  }
  return {passes};
}

// Without chunks, the length of pass that accounts for the most layers.
std::vector<std::uint32_t> chunk_lengths(const PassOrder& order, const Interleaving& interleaving) {
  std::vector<std::uint32_t> lengths(interleaving.chunks);
  if (interleaving.chunks > 1) {
    for (std::uint32_t chunk = 0; chunk < interleaving.chunks; ++chunk) {
      lengths[chunk] = order.forward[chunk * interleaving.group].layers;
    }
    return lengths;
  }
  std::map<std::uint32_t, std::uint32_t> layers_by_length{{0, 0}};
  for (const PassForm& form : order.forward) layers_by_length[form.layers] += form.layers;
  lengths[0] =
      std::ranges::max_element(layers_by_length, {}, [](const auto& entry) { return entry.second; })->first;
  return lengths;
}

void index_layers(Part& part, std::uint32_t first_index) {
  auto next = first_index + static_cast<std::uint32_t>(
                                std::ranges::count(part.layers, Direction::backward, &Layer::direction));
  for (auto layer = part.layers.begin(); layer != part.layers.end(); ++layer) {
    if (layer->direction == Direction::recomputed) {
      const auto turn = std::ranges::find(layer, part.layers.end(), Direction::backward, &Layer::direction);
      layer->index = next - static_cast<std::uint32_t>(turn - layer);
    } else {
      layer->index = layer->direction == Direction::forward ? next++ : --next;
    }
  }
}

// Parts of the `targets` kinds take the numbers of the last `source` part before them.
template <class Parts>
void spread_numbers(Parts&& parts, PartKind source, std::initializer_list<PartKind> targets) {
  const Part* pass = nullptr;
  for (Part& part : parts) {
    if (part.kind == source) pass = &part;
    if (pass == nullptr || std::ranges::count(targets, part.kind) == 0) continue;
    part.micro_batch = pass->micro_batch;
    part.chunk = pass->chunk;
  }
}

}  // namespace

std::optional<PipelinePlace> pipeline_place(const Profile& profile) {
  if (!profile.rank) return std::nullopt;
  for (const Group& group : profile.settings.groups) {
    const auto self = std::ranges::find(group.ranks, *profile.rank);
    if (group.role != "pp" || self == group.ranks.end()) continue;
    return PipelinePlace{static_cast<std::uint32_t>(self - group.ranks.begin()),
                         static_cast<std::uint32_t>(group.ranks.size())};
  }
  const auto& sizes = profile.settings.parallelism;
  if (!sizes || sizes->pipeline == 0 || sizes->world < sizes->pipeline || *profile.rank >= sizes->world) {
    return std::nullopt;
  }
  // Megatron numbers ranks with the pipeline outermost.
  return PipelinePlace{std::min(*profile.rank / (sizes->world / sizes->pipeline), sizes->pipeline - 1),
                       sizes->pipeline};
}

void number_passes(StepStructure& step, const std::optional<PipelinePlace>& place) {
  const PassOrder order = read_order(step.parts);
  const Interleaving interleaving = find_interleaving(order, place);
  const std::vector<std::uint32_t> lengths = chunk_lengths(order, interleaving);
  step.layers = std::reduce(lengths.begin(), lengths.end());
  step.micro_batches = interleaving.micro_batches;
  // Without a pipeline, chunks are the towers of one model.
  step.virtual_stages = order.is_pipelined ? interleaving.chunks : 1;

  const bool is_interleaved = interleaving.chunks > 1 && order.backward == order.forward.size();
  std::uint32_t forward = 0;
  std::uint32_t backward = 0;
  for (Part& part : step.parts) {
    if (part.kind != PartKind::forward && part.kind != PartKind::backward) continue;
    const Turn turn = part.kind == PartKind::forward ? interleaving.forward(forward++)
                      : is_interleaved               ? interleaving.backward(backward++)
                                                     : Turn{backward++, interleaving.chunks - 1};
    part.micro_batch = turn.micro_batch;
    part.chunk = turn.chunk;
    index_layers(part, std::reduce(lengths.begin(), lengths.begin() + turn.chunk));
  }
  spread_numbers(step.parts, PartKind::forward, {PartKind::loss, PartKind::loss_backward});
  spread_numbers(step.parts, PartKind::backward, {PartKind::embedding_backward});
  spread_numbers(std::views::reverse(step.parts), PartKind::forward,
                 {PartKind::embedding, PartKind::rotary_table});
  spread_numbers(std::views::reverse(step.parts), PartKind::backward, {PartKind::loss_backward});
}

}  // namespace npuscope::profile
