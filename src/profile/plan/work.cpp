#include "profile/plan/work.h"

#include <algorithm>

namespace npuscope::profile::plan {

namespace {

// Master weights, and Adam's two moments.
constexpr double kOptimizerBytes = 3 * kFull;
// Bytes that the gradient norm, clipping, Adam and the final cast move for each parameter.
constexpr double kOptimizerTraffic = 46;
// Adding to a gradient reads two and writes one.
constexpr double kGradientTraffic = 3;
// Element-wise kernels move what a layer keeps about twice forward, and twice that backward.
constexpr ByDirection<double> kLayerTraffic{2, 4};
// The loss makes about four passes over 32-bit logits, reading and writing; its gradient makes two.
constexpr ByDirection<double> kLogitTraffic{8 * kFull, 4 * kFull};
// The backward pass computes the gradients of both factors; fused attention also computes its scores again.
constexpr ByDirection<double> kMatmulWork{1, 2};
constexpr ByDirection<double> kAttentionWork{1, 2.5};
// Unfused attention keeps each score before and after the softmax, and a mask.
constexpr double kScoreBytes = 2 * kHalf + 1;
// An unfused gate keeps four such tensors for three matrices.
constexpr double kUnfusedGate = 4.0 / 3;
constexpr double kKernelStartMs = 0.003;

constexpr double kDenseKernels = 30;
constexpr double kExpertKernels = 60;
constexpr double kEmbeddingKernels = 8;
constexpr double kOutputKernels = 35;

double memory_ms(const Job& job, double bytes) {
  return bytes / (job.device.memory_gigabytes_per_second * 1e6);
}

// `active` weights multiply each token, while all `held` weights are read.
double matmul_ms(const Job& job, double tokens, double active, double held) {
  return std::max(2 * tokens * active / (job.device.matmul_tflops * 1e9), memory_ms(job, kHalf * held));
}

Work layer_work(bool has_experts, const Job& job, const Layout& layout) {
  const ModelShape& model = job.model.shape;
  const double tokens = token_count(job, layout);
  const double tp = layout.tp;
  const auto hidden = static_cast<double>(model.hidden);
  const auto chosen = static_cast<double>(has_experts ? model.experts_per_token : 0);
  const double width = static_cast<double>(model.heads) * static_cast<double>(model.head_dim) / tp;
  const double kv_width = static_cast<double>(model.kv_heads) * static_cast<double>(model.head_dim) / tp;
  const Parameters held = parameters_of(has_experts ? Piece::expert_layer : Piece::dense_layer, job, layout);
  const double active = held.common + chosen * model.expert_parameters / tp;

  // Each matrix of an MLP keeps one tensor as wide as its inner side; experts also keep their tokens.
  const double inner_width = (active - model.attention_parameters / tp) / hidden;
  const double mlp_width =
      inner_width * (job.software.has_fused_activation ? 1 : kUnfusedGate) + 2 * chosen * hidden;
  // Two norms keep their inputs and outputs. Unfused, they also keep a 32-bit copy.
  const double norm_bytes = 2 * hidden * (2 * kHalf + (job.software.has_fused_norms ? 0 : kFull));
  // Queries, keys and values are kept as projected, and again as attention takes them; then its output.
  const double attention_width = 2 * (width + 2 * kv_width) + width;
  const double stream_bytes =
      tokens * (norm_bytes / (layout.has_sequence_parallel ? tp : 1) + kHalf * (attention_width + mlp_width));
  const double pairs = tokens * static_cast<double>(job.sequence);
  const bool is_fused = job.software.has_fused_attention;
  const double score_bytes = is_fused ? 0 : kScoreBytes * pairs * static_cast<double>(model.heads) / tp;

  Work work{.kept_bytes = stream_bytes + (job.software.recomputes_attention ? 0 : score_bytes)};
  for (const std::size_t way : {0, 1}) {
    work.kernels[way] = has_experts ? kExpertKernels : kDenseKernels;
    // Fused attention skips the masked half of the scores. Unfused, its two products are matmuls.
    const double products = is_fused ? 0 : matmul_ms(job, pairs, 2 * width, 0);
    work.times[way] = {
        kMatmulWork[way] * (matmul_ms(job, tokens, active, held.common + held.expert) + products),
        is_fused ? kAttentionWork[way] * 2 * pairs * width / (job.device.attention_tflops * 1e9) : 0,
        memory_ms(job, kLayerTraffic[way] * (stream_bytes + score_bytes))};
  }
  work.times[1].back() += gradient_ms(held, job);
  return work;
}

Work end_work(bool is_output, const Job& job, const Layout& layout) {
  const double tokens = token_count(job, layout);
  const Parameters table = parameters_of(Piece::embedding, job, layout);
  const double shares = job.software.has_parallel_loss ? layout.tp : 1;
  const double logits = is_output ? tokens * static_cast<double>(job.model.shape.vocabulary) / shares : 0;
  Work work{.kept_bytes = kFull * logits};
  for (const std::size_t way : {0, 1}) {
    work.kernels[way] = is_output ? kOutputKernels : kEmbeddingKernels;
    work.times[way] = {is_output ? kMatmulWork[way] * matmul_ms(job, tokens, table.common, table.common) : 0,
                       0, memory_ms(job, kLogitTraffic[way] * logits + 2 * state_bytes(job, layout))};
  }
  work.times[1].back() += gradient_ms(table, job);
  return work;
}

}  // namespace

double token_count(const Job& job, const Layout& layout) {
  return static_cast<double>(job.sequence) * layout.micro_batch_size / layout.cp;
}

double state_bytes(const Job& job, const Layout& layout) {
  return kHalf * token_count(job, layout) * static_cast<double>(job.model.shape.hidden);
}

Work work_of(Piece piece, const Job& job, const Layout& layout) {
  const bool is_layer = piece == Piece::dense_layer || piece == Piece::expert_layer;
  Work work = is_layer ? layer_work(piece == Piece::expert_layer, job, layout)
                       : end_work(piece == Piece::output, job, layout);
  for (const std::size_t way : {0, 1}) work.times[way].back() += kKernelStartMs * work.kernels[way];
  return work;
}

Parameters parameters_of(Piece piece, const Job& job, const Layout& layout) {
  const ModelShape& model = job.model.shape;
  if (piece == Piece::dense_layer) return {(model.attention_parameters + model.mlp_parameters) / layout.tp};
  if (piece == Piece::expert_layer) {
    return {(model.attention_parameters + model.shared_parameters) / layout.tp,
            static_cast<double>(model.experts) * model.expert_parameters / layout.tp / layout.ep};
  }
  const bool is_shared = piece == Piece::output && job.model.has_tied_embedding && layout.pp == 1;
  return {is_shared ? 0
                    : static_cast<double>(model.vocabulary) * static_cast<double>(model.hidden) / layout.tp};
}

double optimized_parameters(const Parameters& parameters, const Layout& layout) {
  if (!layout.has_distributed_optimizer) return parameters.common + parameters.expert;
  return (parameters.common + parameters.expert * layout.ep) / (layout.dp * layout.cp);
}

double gradient_bytes(const Job& job) { return job.software.has_full_gradients ? kFull : kHalf; }

double static_bytes(const Parameters& parameters, const Job& job, const Layout& layout) {
  return (kHalf + gradient_bytes(job)) * (parameters.common + parameters.expert) +
         kOptimizerBytes * optimized_parameters(parameters, layout);
}

double gradient_ms(const Parameters& parameters, const Job& job) {
  return memory_ms(job, kGradientTraffic * gradient_bytes(job) * (parameters.common + parameters.expert));
}

double optimizer_ms(const Parameters& parameters, const Job& job, const Layout& layout) {
  return memory_ms(job, kOptimizerTraffic * optimized_parameters(parameters, layout));
}

}  // namespace npuscope::profile::plan
