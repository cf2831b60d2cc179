#include "profile/layers/parts.h"

#include <algorithm>

#include "profile/analysis/shapes.h"

namespace npuscope::profile {

namespace {

// Checks and scaling put a few kernels between the collectives that reduce the gradients.
constexpr Row kSyncReach = 12;
// A flat tensor this large holds parameters or gradients, not one number a token.
constexpr double kBufferElements = 1 << 22;

Shape input_shape(const Kernels& kernels, Row row, std::size_t index) {
  return shape_at(kernels.profile(), kernels.info(row).inputs, index);
}

// The lookup of tokens before a forward pass: a kernel named so, else the gather from the largest table that
// is as wide as the model.
std::optional<Row> find_embedding(const Kernels& kernels, Rows rows) {
  const auto is_lookup = [&](Row row) {
    return kernels[row].kind == OpKind::embedding && !kernels[row].is_backward;
  };
  if (const auto named = kernels.first(rows, is_lookup)) return named;
  const auto is_earlier = [&](Row row) {
    return kernels[row].is_point_to_point() || kernels.is_backward(row) ||
           kernels[row].kind == OpKind::optimizer;
  };
  rows.begin = kernels.last(rows, is_earlier).value_or(rows.begin);
  std::optional<Row> best;
  double largest = -1;
  for (Row row = rows.begin; row < rows.end; ++row) {
    if (kernels[row].kind != OpKind::gather) continue;
    const Shape table = input_shape(kernels, row, 0);
    const Shape hidden = input_shape(kernels, rows.end, 0);
    if (!table.empty() && (table.size() != 2 || (!hidden.empty() && table.back() != hidden.back()))) continue;
    if (element_count(table) > largest) {
      largest = element_count(table);
      best = row;
    }
  }
  return best;
}

class PartNamer {
 public:
  PartNamer(const Kernels& kernels, Row begin) : kernels_(kernels), next_(begin) {}

  void add_pass(Pass pass) {
    add(pass.is_backward ? PartKind::backward : PartKind::forward, pass.rows().end);
    parts_.back().layers = std::move(pass.layers);
  }

  // Names the rows up to `end`, where `following` starts, if there is another pass.
  void add_gap(Row end, const Pass* following) {
    const std::optional<PartKind> previous =
        parts_.empty() ? std::nullopt : std::optional(parts_.back().kind);
    const bool forward_follows = following != nullptr && !following->is_backward;
    const auto embedding = forward_follows ? embedding_start({next_, end}) : std::nullopt;
    const Row limit = embedding.value_or(end);
    if (previous == PartKind::forward) add_loss(limit, following != nullptr && following->is_backward);
    if (previous) add_embedding_backward(limit);
    if (following == nullptr || (previous && first(limit, kernels_.of_kind(OpKind::optimizer)))) {
      add_update(limit, following == nullptr);
    }
    if (const auto transfer = kernels_.last({next_, limit}, kernels_.point_to_point())) {
      if (!previous) add(PartKind::prologue, *first(limit, kernels_.point_to_point()));
      add(PartKind::pipeline, embedding ? limit : *transfer + 1);
    }
    const bool after_transfer = !parts_.empty() && parts_.back().kind == PartKind::pipeline;
    if (forward_follows) {
      add(after_transfer ? PartKind::rotary_table : PartKind::prologue, limit);
      add(PartKind::embedding, end);
    } else if (first(end, kernels_.matmul())) {
      add(PartKind::loss_backward, end);
    } else {
      add(after_transfer ? PartKind::pipeline : PartKind::other, end);
    }
  }

  std::vector<Part> take() { return std::move(parts_); }

 private:
  template <class Test>
  std::optional<Row> first(Row end, Test test) const {
    return kernels_.first({next_, end}, test);
  }

  void add(PartKind kind, Row end) {
    if (end <= next_) return;
    const bool is_pass = kind == PartKind::forward || kind == PartKind::backward;
    if (is_pass || parts_.empty() || parts_.back().kind != kind) parts_.push_back({kind, {next_, end}});
    parts_.back().rows.end = next_ = end;
  }

  std::optional<Row> embedding_start(Rows gap) const {
    std::optional<Row> start = find_embedding(kernels_, gap);
    if (!start) return std::nullopt;
    // A vocabulary that is split over ranks masks the tokens first.
    const Shape tokens = input_shape(kernels_, *start, 1);
    while (!tokens.empty() && *start > gap.begin && input_shape(kernels_, *start - 1, 0) == tokens) --*start;
    return start;
  }

  // A cast, a copy, or a stray kernel beside `main`.
  bool only_moves_data(Row row, Row main) const {
    const OpKind kind = kernels_[row].kind;
    return kind == OpKind::cast || kind == OpKind::copy ||
           (kind != OpKind::communication && kernels_.is_beside(row, main));
  }

  bool touches_parameters(Row row) const {
    const OpKind kind = kernels_[row].kind;
    if (kind == OpKind::optimizer || kind == OpKind::gradient_norm) return true;
    const Shape shape = input_shape(kernels_, row, 0);
    return shape.size() == 1 && element_count(shape) >= kBufferElements;
  }

  // The backward pass starts by filling the loss's own gradient with ones.
  Row gradient_seed(Row end) const {
    const Row evident = first(end, kernels_.backward()).value_or(end);
    const Row output = first(evident, kernels_.matmul()).value_or(next_);
    const auto is_ones = [&](Row row) { return kernels_[row].arithmetic == Arithmetic::ones; };
    if (const auto seed = kernels_.last({output, evident}, is_ones)) return *seed;
    return kernels_.first({output + 1, evident}, kernels_.matmul()).value_or(evident);
  }

  void add_loss(Row limit, bool backward_follows) {
    const Row transfer = first(limit, kernels_.point_to_point()).value_or(limit);
    std::optional<Row> start = first(limit, kernels_.of_norm(NormMark::forward));
    if (!start) start = first(transfer, kernels_.matmul());
    if (!start) return;
    const Row output = kernels_.first({*start, limit}, kernels_.matmul()).value_or(*start);
    const Row end = kernels_.first({output, limit}, kernels_.point_to_point()).value_or(limit);
    if (const auto last_gradient = kernels_.last({next_, end}, kernels_.backward());
        last_gradient || (backward_follows && end == limit)) {
      add(PartKind::loss, gradient_seed(end));
      if (backward_follows) return add(PartKind::loss_backward, end);
      const bool has_layers = first(*last_gradient, kernels_.of_kind(OpKind::attention)).has_value();
      return add(has_layers ? PartKind::backward : PartKind::loss_backward, *last_gradient + 1);
    }
    const auto update = first(end, kernels_.of_kind(OpKind::optimizer));
    add(PartKind::loss, update ? *first(end, [&](Row row) { return touches_parameters(row); }) : end);
  }

  void add_embedding_backward(Row limit) {
    const auto is_gradient = [&](Row row) {
      return kernels_[row].kind == OpKind::embedding && kernels_[row].is_backward;
    };
    const auto gradient = kernels_.last({next_, limit}, is_gradient);
    if (!gradient) return;
    // The result is cast, and added to the gradient so far.
    const auto after =
        kernels_.first({*gradient + 1, limit}, [&](Row row) { return !only_moves_data(row, *gradient); });
    add(PartKind::embedding_backward,
        after ? *after + (kernels_[*after].arithmetic == Arithmetic::add) : limit);
  }

  // Gradients are reduced by a burst of collectives. The optimizer's own come after a pass over the
  // parameters.
  Row sync_end(Row update) const {
    const auto scatters = [&](Row row) {
      return kernels_[row].communication == CommunicationKind::reduce_scatter;
    };
    const auto communicates = kernels_.of_kind(OpKind::communication);
    const auto scatter = kernels_.last({next_, update}, scatters);
    Row end = scatter ? *scatter + 1 : next_;
    while (const auto more = kernels_.first({end, std::min(update, end + kSyncReach)}, communicates)) {
      end = *more + 1;
    }
    return end;
  }

  // After its last kernel, the optimizer casts the new parameters and gathers them.
  Row optimizer_end(Row last_kernel, Row limit) const {
    const auto is_past = [&](Row row) {
      return !only_moves_data(row, last_kernel) &&
             kernels_[row].communication != CommunicationKind::all_gather;
    };
    return kernels_.first({last_kernel + 1, limit}, is_past).value_or(limit);
  }

  void add_update(Row limit, bool is_last) {
    const auto updates = kernels_.of_kind(OpKind::optimizer);
    const Row update = first(limit, updates).value_or(limit);
    if (const auto transfer = kernels_.last({next_, update}, kernels_.point_to_point())) {
      add(PartKind::pipeline, *transfer + 1);
    }
    add(PartKind::gradient_sync, sync_end(update));
    if (const auto last_kernel = kernels_.last({next_, limit}, updates)) {
      add(PartKind::optimizer, optimizer_end(*last_kernel, limit));
    } else if (first(limit, kernels_.of_kind(OpKind::gradient_norm))) {
      add(PartKind::optimizer, limit);
    }
    add(PartKind::logging, is_last ? limit : first(limit, kernels_.point_to_point()).value_or(limit));
  }

  const Kernels& kernels_;
  // The first row that has no part yet.
  Row next_;
  std::vector<Part> parts_;
};

}  // namespace

std::vector<Part> find_parts(const Kernels& kernels, Rows rows, std::vector<Pass> passes) {
  if (passes.empty()) return {{PartKind::other, rows}};
  PartNamer namer(kernels, rows.begin);
  for (Pass& pass : passes) {
    namer.add_gap(pass.rows().begin, &pass);
    namer.add_pass(std::move(pass));
  }
  namer.add_gap(rows.end, nullptr);
  return namer.take();
}

}  // namespace npuscope::profile
