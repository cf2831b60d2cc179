#include "profile/layers/cores.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <span>

#include "profile/layers/blocks.h"

namespace npuscope::profile {

namespace {

using Blocks = std::span<const Block>;

// The most blocks that a layer of unknown kernels may have.
constexpr std::size_t kLongestPeriod = 8;
// A period is taken if it explains this share of what the best one does. Its multiples explain as much.
constexpr double kPeriodShare = 0.6;
// Bare repetition is believed only if it covers this share of the blocks.
constexpr double kRepeatedShare = 0.66;

// The blocks of one layer, as indices: its attention, then from `mlp` on its MLP. They are one block if the
// two run side by side.
struct Unit {
  std::size_t begin = 0;
  std::size_t mlp = 0;
  std::size_t end = 0;
};

std::size_t covered(const std::vector<Unit>& units) {
  std::size_t blocks = 0;
  for (const Unit& unit : units) blocks += unit.end - unit.begin;
  return blocks;
}

// A layer is any number of blocks, closed by one or more MLPs.
std::vector<Unit> units_by_role(Blocks blocks) {
  std::vector<Unit> units;
  std::size_t begin = 0;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    const Block& block = blocks[index];
    if (block.is_detached) begin = index;
    if (block.is_output) begin = index + 1;
    if (!block.activation) continue;
    if (begin < index || block.has_attention) {
      units.push_back({begin, index, index + 1});
    } else if (!units.empty() && units.back().end == index && !block.is_detached) {
      Unit& unit = units.back();
      if (blocks[unit.mlp].has_attention || block.has_experts) unit.mlp = index;
      unit.end = index + 1;
    }
    begin = index + 1;
  }
  return units;
}

// MLPs may differ from layer to layer, so only their number counts.
std::vector<std::uint64_t> form_of(Blocks blocks, const Unit& unit) {
  std::vector<std::uint64_t> form(unit.end - unit.begin);
  for (std::size_t index = unit.begin; index < unit.mlp; ++index) {
    form[index - unit.begin] = blocks[index].signature | 1U;
  }
  return form;
}

// What lies between two passes, such as an output layer, sticks to the layers around it. Such a layer is
// its neighbour with more blocks, and never comes twice in a row.
void trim_to_neighbours(Blocks blocks, std::vector<Unit>& units) {
  std::vector<std::vector<std::uint64_t>> forms;
  std::set<std::vector<std::uint64_t>> repeating;
  for (const Unit& unit : units) {
    forms.push_back(form_of(blocks, unit));
    if (forms.size() > 1 && forms.back() == forms[forms.size() - 2]) repeating.insert(forms.back());
  }
  for (std::size_t index = 0; index < units.size(); ++index) {
    const auto& form = forms[index];
    if (repeating.contains(form)) continue;
    if (index + 1 < units.size()) {
      const auto& next = forms[index + 1];
      if (next.size() < form.size() && std::equal(next.rbegin(), next.rend(), form.rbegin())) {
        units[index].begin = std::min(units[index].mlp, units[index].end - next.size());
        continue;
      }
    }
    if (index > 0) {
      const auto& previous = forms[index - 1];
      if (previous.size() < form.size() && std::equal(previous.begin(), previous.end(), form.begin())) {
        units[index].end = std::max(units[index].mlp + 1, units[index].begin + previous.size());
      }
    }
  }
}

// 0 if nothing repeats.
std::size_t shortest_period(Blocks blocks) {
  std::array<double, kLongestPeriod + 1> matches{};
  for (std::size_t period = 1; period <= kLongestPeriod; ++period) {
    for (std::size_t index = period; index < blocks.size(); ++index) {
      matches[period] += blocks[index].signature == blocks[index - period].signature;
    }
  }
  const double enough = kPeriodShare * std::ranges::max(matches);
  return std::ranges::find_if(matches, [&](double count) { return count >= enough; }) - matches.begin();
}

// For kernels whose names say nothing: a layer is the shortest run of blocks that keeps coming back.
std::vector<Unit> units_by_repetition(Blocks blocks) {
  const std::size_t period = shortest_period(blocks);
  if (period == 0) return {};
  std::size_t model = 0;
  while (blocks[model].signature != blocks[model + period].signature) ++model;
  if (std::ranges::any_of(blocks, &Block::has_attention) &&
      std::ranges::none_of(blocks.subspan(model, period), &Block::has_attention)) {
    return {};
  }
  // The last block of a pass runs on into whatever follows, so it is not compared.
  const Blocks opening = blocks.subspan(model, std::max<std::size_t>(1, period - 1));
  std::vector<Unit> units;
  for (std::size_t index = 0; index + period <= blocks.size();) {
    const bool is_layer = std::ranges::equal(opening, blocks.subspan(index, opening.size()), {},
                                             &Block::signature, &Block::signature) &&
                          std::ranges::none_of(blocks.subspan(index + 1, period - 1), &Block::is_detached);
    if (is_layer) units.push_back({index, index + period - 1, index + period});
    index += is_layer ? period : 1;
  }
  if (static_cast<double>(covered(units)) < kRepeatedShare * static_cast<double>(blocks.size())) return {};
  return units;
}

Core core_of(Blocks blocks, const Unit& unit, Direction direction) {
  const Block& mlp = blocks[unit.mlp];
  const Block& last = blocks[unit.end - 1];
  const Row norm = blocks[unit.begin].first;
  const Row pivot = last.activation.value_or(last.first_matmul);
  const bool shares_block = mlp.has_attention || unit.mlp == unit.begin;
  const Row projection = shares_block ? mlp.projection.value_or(norm) : blocks[unit.mlp - 1].last_matmul;
  const Row mlp_start = shares_block ? projection : mlp.first;
  Core core{.direction = direction, .has_experts = mlp.has_experts || last.has_experts};
  if (direction == Direction::forward) {
    core.rows = {norm, pivot + 1};
    core.middle = mlp.projection ? projection + 1 : mlp_start;
    core.inner_end = projection;
  } else {
    core.rows = {pivot, norm + 1};
    core.middle = projection;
    core.inner_end = mlp_start;
  }
  core.middle = std::clamp(core.middle, core.rows.begin, core.rows.end);
  return core;
}

// In the order of reading, to which `is_adjacent` also refers.
std::vector<Core> cores_in(Blocks blocks, Direction direction) {
  std::vector<Unit> units = units_by_role(blocks);
  trim_to_neighbours(blocks, units);
  if (2 * covered(units) < blocks.size()) {
    std::vector<Unit> repeated = units_by_repetition(blocks);
    if (covered(repeated) > 2 * covered(units)) units = std::move(repeated);
  }
  std::vector<Core> cores;
  for (std::size_t index = 0; index < units.size(); ++index) {
    const Unit& unit = units[index];
    cores.push_back(core_of(blocks, unit, direction));
    cores.back().is_adjacent =
        index > 0 && units[index - 1].end == unit.begin && !blocks[unit.begin].is_detached;
  }
  return cores;
}

}  // namespace

std::vector<Core> find_cores(const Kernels& kernels, Rows rows) {
  std::vector<Block> blocks;
  read_blocks(kernels, rows, Direction::forward, blocks);
  const std::vector<Core> forward = cores_in(blocks, Direction::forward);

  blocks.clear();
  Row end = rows.end;
  for (const Core& core : std::views::reverse(forward)) {
    read_blocks(kernels, {core.rows.end, end}, Direction::backward, blocks);
    end = core.rows.begin;
  }
  read_blocks(kernels, {rows.begin, end}, Direction::backward, blocks);
  std::vector<Core> cores = cores_in(blocks, Direction::backward);
  // The core before one in time is the one that was read after it.
  bool is_adjacent = false;
  for (Core& core : std::views::reverse(cores)) std::swap(core.is_adjacent, is_adjacent);

  cores.insert(cores.end(), forward.begin(), forward.end());
  std::ranges::sort(cores, {}, [](const Core& core) { return core.rows.begin; });
  return cores;
}

}  // namespace npuscope::profile
