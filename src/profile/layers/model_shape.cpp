#include "profile/layers/model_shape.h"

#include <algorithm>

#include "base/text.h"
#include "profile/analysis/shapes.h"

namespace npuscope::profile {

namespace {

constexpr std::int64_t kLargestSplit = 1 << 16;
constexpr double kSmallestBuffer = 1 << 20;

std::int64_t width_of(const Shape& shape) { return shape.empty() ? 0 : shape.back(); }
std::int64_t ratio(std::int64_t dividend, std::int64_t divisor) {
  return divisor > 0 ? dividend / divisor : 0;
}
// Sizes stay far enough below 63 bits to be multiplied by a number of ranks.
std::int64_t split_of(std::int64_t ranks) { return std::clamp<std::int64_t>(ranks, 1, kLargestSplit); }

class ShapeReader {
 public:
  ShapeReader(const Profile& profile, const OpClasses& classes) : profile_(profile), classes_(classes) {}

  RunShape read(const StepStructure& step) {
    const Layer* dense = nullptr;
    const Layer* sparse = nullptr;
    for (const Part& part : step.parts) {
      // The last stack of a model that has several is its language model.
      if (part.kind != PartKind::forward || part.micro_batch != 0U) continue;
      for (const Layer& layer : part.layers) (layer.has_experts ? sparse : dense) = &layer;
    }
    if (dense == nullptr && sparse == nullptr) return {};
    read_attention(sparse != nullptr ? *sparse : *dense);
    if (dense != nullptr) read_mlp(dense->mlp_rows);
    if (sparse != nullptr) read_experts(sparse->mlp_rows);
    for (const Part& part : step.parts) {
      if (part.micro_batch.value_or(0) == 0) read_ends(part);
    }
    return run_;
  }

 private:
  const OpClass& kernel(Row row) const { return classes_[profile_.ops[row]]; }
  const OpInfo& info(Row row) const { return profile_.info(profile_.ops[row]); }
  Shape input(Row row, std::size_t index = 0) const { return shape_at(profile_, info(row).inputs, index); }
  Shape output(Row row) const { return shape_at(profile_, info(row).outputs, 0); }
  std::int64_t whole(std::int64_t share) const { return share * run_.tensor_parallel; }

  std::optional<Row> find(Rows rows, OpKind kind) const {
    for (Row row = rows.begin; row < rows.end; ++row) {
      if (kernel(row).kind == kind) return row;
    }
    return std::nullopt;
  }

  // The matmuls by a matrix of weights, as opposed to those between activations.
  std::vector<Row> projections(Rows rows) const {
    std::vector<Row> found;
    for (Row row = rows.begin; row < rows.end; ++row) {
      if (kernel(row).is_matmul() && input(row, 1).size() == 2) found.push_back(row);
    }
    return found;
  }

  double parameters_in(Rows rows) const {
    double count = 0;
    for (const Row row : projections(rows)) count += element_count(input(row, 1));
    return count * static_cast<double>(run_.tensor_parallel);
  }

  std::int64_t tensor_parallel(const Layer& layer, std::int64_t attention_width) const {
    if (profile_.settings.parallelism) return profile_.settings.parallelism->tensor;
    for (const Group& group : profile_.settings.groups) {
      if (group.role == "tp") return std::ssize(group.ranks);
    }
    for (Row row = layer.rows.begin; row < layer.rows.end; ++row) {
      const bool sums_shares = kernel(row).communication == CommunicationKind::all_reduce ||
                               kernel(row).communication == CommunicationKind::reduce_scatter ||
                               kernel(row).kind == OpKind::matmul_communication;
      if (sums_shares) return ratio(run_.model.hidden, attention_width);
    }
    return 1;
  }

  // Unfused attention shows its heads in the softmax; an inference kernel shows them in its query.
  AttentionShape heads_from_scores(Row core, std::int64_t width, std::int64_t projected) const {
    const Shape shape = input(core);
    AttentionShape heads;
    if (shape.size() == 4) heads = {.batch = shape[0], .sequence = shape[2], .heads = shape[1]};
    if (kernel(core).kind == OpKind::attention && shape.size() >= 3 && shape.back() < width) {
      heads.heads = ratio(width, shape.back());
      if (shape.size() == 4 && shape[1] != heads.heads) heads.sequence = shape[1];
    }
    heads.head_dim = ratio(width, heads.heads);
    if (projected > width) heads.kv_heads = ratio(projected - width, 2 * heads.head_dim);
    return heads;
  }

  void read_attention(const Layer& layer) {
    ModelShape& model = run_.model;
    const Rows rows{layer.rows.begin, layer.mlp_rows.begin};
    model.hidden = width_of(input(rows.begin));
    const auto fused = find(rows, OpKind::attention);
    const auto core = fused ? fused : find(rows, OpKind::softmax);
    const std::vector<Row> after = projections({core.value_or(rows.end), rows.end});
    const std::int64_t width = after.empty() ? 0 : width_of(input(after.front()));
    run_.tensor_parallel = split_of(tensor_parallel(layer, width));
    run_.has_fused_attention = fused.has_value();
    model.attention_parameters = parameters_in(rows);
    if (!core) return;

    std::int64_t projected = 0;
    for (const Row row : projections({rows.begin, *core})) projected += width_of(output(row));
    const AttentionShape heads =
        attention_shape(profile_, info(*core)).value_or(heads_from_scores(*core, width, projected));
    model.heads = whole(heads.heads);
    model.kv_heads = whole(heads.kv_heads);
    model.head_dim = heads.head_dim;
    if (heads.sequence == 0) return;
    run_.micro_batch_size = heads.batch;
    run_.sequence = heads.sequence;
    // Context parallelism gives a rank its share of the tokens, and attention sees any slice of them.
    if (const auto& sizes = profile_.settings.parallelism; sizes && sizes->context > 1 && !after.empty()) {
      const Shape tokens = input(after.front());
      if (tokens.size() == 2) run_.sequence = ratio(tokens[0], heads.batch) * split_of(sizes->context);
    }
  }

  void read_mlp(Rows rows) {
    if (const auto activation = find(rows, OpKind::activation))
      run_.model.ffn = whole(width_of(output(*activation)));
    run_.model.mlp_parameters = parameters_in(rows);
  }

  void read_experts(Rows rows) {
    ModelShape& model = run_.model;
    const Row router = find(rows, OpKind::routing).value_or(rows.begin);
    model.experts = width_of(input(router));
    model.experts_per_token = width_of(output(router));
    const auto activation = find({router, rows.end}, OpKind::activation);
    if (!activation) return;
    model.expert_ffn = whole(width_of(output(*activation)));
    const bool is_gated = !contains(to_lower(classes_.type_name(kernel(*activation))), "elu");
    model.expert_parameters =
        (is_gated ? 3 : 2) * static_cast<double>(model.hidden) * static_cast<double>(model.expert_ffn);
    // Experts that run one by one cannot be told from shared ones.
    for (Row row = router; row < *activation; ++row) {
      if (contains(classes_.type_name(kernel(row)), "Grouped")) model.shared_parameters = parameters_in(rows);
    }
  }

  void read_ends(const Part& part) {
    const bool is_end = part.kind == PartKind::embedding || part.kind == PartKind::loss;
    if (!is_end && part.kind != PartKind::prologue) return;
    for (Row row = part.rows.begin; row < part.rows.end; ++row) {
      const OpKind kind = kernel(row).kind;
      const Shape shape = input(row);
      std::int64_t words = 0;
      if (part.kind == PartKind::loss && kernel(row).is_matmul()) words = width_of(output(row));
      if (part.kind == PartKind::embedding && (kind == OpKind::embedding || kind == OpKind::gather) &&
          shape.size() == 2) {
        words = shape[0];
      }
      run_.model.vocabulary = std::max(run_.model.vocabulary, whole(words));
      if (!is_end && classes_.type_name(kernel(row)) == "ZerosLike" && shape.size() == 1 &&
          element_count(shape) >= kSmallestBuffer) {
        run_.rank_parameters += element_count(shape);
      }
    }
  }

  const Profile& profile_;
  const OpClasses& classes_;
  RunShape run_;
};

}  // namespace

RunShape find_run_shape(const Profile& profile, const OpClasses& classes, const StepStructure& step) {
  return ShapeReader(profile, classes).read(step);
}

}  // namespace npuscope::profile
