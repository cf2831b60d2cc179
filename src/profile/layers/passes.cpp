#include "profile/layers/passes.h"

#include <algorithm>
#include <array>

#include "profile/layers/cores.h"

namespace npuscope::profile {

namespace {

// Unexpected rows that may precede a matmul which a layer is known to have.
constexpr Row kStrayRows = 8;

// Decides which cores form a pass, and shares out the rows between them. Where a pass starts or ends, a
// layer gets the rows that repeat those between two layers.
class PassFinder {
 public:
  PassFinder(const Kernels& kernels, Rows rows)
      : kernels_(kernels), rows_(rows), cores_(find_cores(kernels, rows)), joins_(cores_.size() + 1) {}

  std::vector<Pass> find() {
    join_neighbours();
    mark_recomputed();
    std::vector<Pass> passes;
    for (std::size_t first = 0, end = 1; end <= cores_.size(); ++end) {
      if (joins_[end]) continue;
      passes.push_back(cut_pass(first, end, passes.empty() ? rows_.begin : passes.back().rows().end));
      first = end;
    }
    return passes;
  }

 private:
  bool is_backward(std::size_t core) const { return cores_[core].direction == Direction::backward; }

  Rows gap_after(std::size_t core) const {
    return {cores_[core].rows.end, core + 1 < cores_.size() ? cores_[core + 1].rows.begin : rows_.end};
  }

  // Whether the rows hold what only comes between passes.
  bool has_break(Rows rows) const {
    const auto breaks = [&](Row row) {
      const OpClass& kernel = kernels_[row];
      return kernel.is_point_to_point() || kernel.kind == OpKind::embedding || kernel.kind == OpKind::loss;
    };
    return kernels_.first(rows, breaks).has_value();
  }

  // A matmul between a norm and its gradient. A post-norm layer has none there.
  bool has_output_layer(Rows rows) const {
    rows.begin = kernels_.first(rows, kernels_.of_norm(NormMark::forward)).value_or(rows.end);
    rows.end = kernels_.first(rows, kernels_.of_norm(NormMark::backward)).value_or(rows.end);
    return kernels_.first(rows, kernels_.matmul()).has_value();
  }

  // Joins cores of one direction, and keeps the shortest gap of each kind as the example of the others.
  void join_neighbours() {
    for (std::size_t core = 0; core + 1 < cores_.size(); ++core) {
      const Rows gap = gap_after(core);
      if (!cores_[core + 1].is_adjacent || is_backward(core) != is_backward(core + 1) || has_break(gap))
        continue;
      joins_[core + 1] = true;
      std::optional<Rows>& example = is_backward(core) ? backward_heads_[cores_[core + 1].has_experts]
                                                       : forward_tails_[cores_[core].has_experts];
      if (!example || gap.size() < example->size()) example = gap;
    }
  }

  // Layers that run forward more often than backward are recomputed where their backward run follows at once.
  void mark_recomputed() {
    const auto forward = std::ranges::count(cores_, Direction::forward, &Core::direction);
    if (2 * forward <= std::ssize(cores_)) return;
    for (std::size_t turn = 1; turn < cores_.size(); ++turn) {
      if (is_backward(turn - 1) || !is_backward(turn)) continue;
      const Rows between{forward_end(turn - 1), cores_[turn].rows.begin};
      if (has_break(between) || has_output_layer(between)) continue;
      std::size_t count = 1;
      while (joins_[turn - count] && joins_[turn + count]) ++count;
      const std::size_t first = turn - count;
      for (std::size_t core = first; core < turn; ++core) cores_[core].direction = Direction::recomputed;
      joins_[turn] = true;
      joins_[first] = first > 0 && is_backward(first - 1) && !has_break(gap_after(first - 1));
    }
  }

  // How many rows at the start of `room` repeat the start of `example`, or the same of their ends.
  Row repeated_rows(Rows example, Rows room, Row main, bool from_end = false) const {
    const auto at = [&](Rows rows, Row offset) {
      return from_end ? rows.end - 1 - offset : rows.begin + offset;
    };
    const auto matmul =
        from_end ? kernels_.first(example, kernels_.matmul()) : kernels_.last(example, kernels_.matmul());
    const Row certain = !matmul ? 0 : from_end ? example.end - *matmul : *matmul + 1 - example.begin;
    Row taken = 0;
    for (Row seen = 0, item = 0, strays = 0; seen < room.size() && item < example.size();) {
      const Row row = at(room, seen);
      const Row expected = at(example, item);
      if (kernels_[row].is_point_to_point() && item >= certain) break;
      if (kernels_[row].type == kernels_[expected].type ||
          (kernels_[row].is_matmul() && kernels_[expected].is_matmul())) {
        taken = ++seen;
        ++item;
      } else if (kernels_.is_beside(expected, main)) {
        ++item;
      } else if (kernels_.is_beside(row, main)) {
        ++seen;
      } else if (item < certain && strays++ < kStrayRows) {
        ++(kernels_[row].is_matmul() ? item : seen);
      } else {
        break;
      }
    }
    return taken;
  }

  Row follow(Rows example, Rows room, std::size_t core) const {
    return room.begin + repeated_rows(example, room, cores_[core].rows.begin);
  }

  // Experts that run one by one are as many as received tokens, so the last layer may have more than the
  // example. The final norm then shows where it ends.
  Row past_experts(Rows rest) const {
    const Rows extra{rest.begin,
                     kernels_.first(rest, kernels_.of_norm(NormMark::forward)).value_or(rest.begin)};
    const bool is_layer = kernels_.first(extra, kernels_.matmul()) &&
                          !kernels_.first(extra, kernels_.backward()) && !has_break(extra);
    return is_layer ? extra.end : rest.begin;
  }

  Row forward_end(std::size_t core) const {
    const Core& layer = cores_[core];
    const Rows gap = gap_after(core);
    if (const auto& example = forward_tails_[layer.has_experts]) {
      const Row end = follow(*example, gap, core);
      return layer.has_experts ? past_experts({end, gap.end}) : end;
    }
    // A lone layer ends as its attention does: with a matmul, and the residual sum.
    const auto matmul = kernels_.first(gap, kernels_.matmul());
    if (!matmul) return gap.begin;
    const auto gathers_experts = [&](Row row) {
      return kernels_[row].kind == OpKind::routing && !kernels_.is_backward(row);
    };
    const Row last =
        kernels_.last({*matmul, std::min(gap.end, *matmul + kStrayRows)}, gathers_experts).value_or(*matmul);
    return follow({layer.inner_end + 1, layer.middle}, {last + 1, gap.end}, core);
  }

  // An example of what follows a layer's last norm gradient, taken from the end of the pass.
  Rows backward_tail(std::size_t first, std::size_t last) const {
    std::optional<Rows> shortest;
    for (std::size_t core = first; core < last; ++core) {
      if (is_backward(core) && (!shortest || gap_after(core).size() < shortest->size()))
        shortest = gap_after(core);
    }
    Rows example = shortest.value_or(Rows{cores_[last].inner_end + 1, cores_[last].middle});
    example.end = kernels_.first(example, kernels_.matmul()).value_or(example.end);
    const Rows room = gap_after(last);
    return {room.begin, follow(example, room, last)};
  }

  Row backward_begin(std::size_t core, Rows tail, Row earliest) const {
    Rows room{earliest, cores_[core].rows.begin};
    if (std::optional<Rows> example = backward_heads_[cores_[core].has_experts]) {
      example->begin = follow(tail, *example, core);
      return room.end - repeated_rows(*example, room, room.end, true);
    }
    // A lone layer starts after the gradient arrives, or else after the output layer and the final norm.
    const Row matmul = kernels_.last(room, kernels_.matmul()).value_or(room.end);
    const auto transfer = kernels_.last({room.begin, matmul}, kernels_.point_to_point());
    if (transfer) room.begin = *transfer + 1;
    const Row first_matmul = kernels_.first(room, kernels_.matmul()).value_or(room.end);
    const auto final_norm = kernels_.last({first_matmul, matmul}, kernels_.of_norm(NormMark::backward));
    if (!final_norm) return transfer ? room.begin : first_matmul;
    // Of two such norms, the second follows the MLP.
    const auto is_twin = [&](Row row) { return kernels_[row].type == kernels_[*final_norm].type; };
    if (kernels_.first({first_matmul, *final_norm}, is_twin)) return *final_norm;
    return *kernels_.first({*final_norm, room.end}, kernels_.matmul());
  }

  Pass cut_pass(std::size_t first, std::size_t end, Row earliest) const {
    Pass pass{.is_backward = is_backward(end - 1)};
    const Rows tail = pass.is_backward ? backward_tail(first, end - 1) : Rows();
    Row begin = is_backward(first) ? backward_begin(first, tail, earliest) : cores_[first].rows.begin;
    for (std::size_t core = first; core < end; ++core) {
      const Rows gap = gap_after(core);
      const bool next_takes_nothing = core + 1 < end && !is_backward(core + 1);
      const Row stop = next_takes_nothing  ? gap.end
                       : is_backward(core) ? follow(tail, gap, core)
                                           : forward_end(core);
      const Core& layer = cores_[core];
      pass.layers.push_back({
          .rows = {begin, stop},
          .mlp_rows = is_backward(core) ? Rows{begin, layer.middle} : Rows{layer.middle, stop},
          .direction = layer.direction,
          .has_experts = layer.has_experts,
      });
      begin = stop;
    }
    return pass;
  }

  const Kernels& kernels_;
  Rows rows_;
  std::vector<Core> cores_;
  // Whether a core is in the same pass as the one before. False at both ends.
  std::vector<bool> joins_;
  // By whether the layer has experts.
  std::array<std::optional<Rows>, 2> forward_tails_;
  std::array<std::optional<Rows>, 2> backward_heads_;
};

}  // namespace

std::vector<Pass> find_passes(const Kernels& kernels, Rows rows) { return PassFinder(kernels, rows).find(); }

}  // namespace npuscope::profile
