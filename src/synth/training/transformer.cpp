#include "synth/training/transformer.h"

#include "synth/training/kernel_list.h"

namespace npuscope::synth {

namespace {

constexpr std::int64_t kExpertsPerToken = 2;
constexpr std::int64_t kOptimizerTensors = 16;

std::int64_t retained_by(const Kernels& kernels) {
  std::int64_t bytes = 0;
  for (const Kernel& kernel : kernels) bytes += kernel.retained;
  return bytes;
}

class Builder {
 public:
  explicit Builder(const TrainingJob& job)
      : job_(job),
        tokens_(job.sequence * job.micro_batch_size),
        heads_(job.heads / job.tp),
        head_dim_(job.hidden / job.heads),
        width_(heads_ * head_dim_),
        kv_width_(job.kv_heads / job.tp * head_dim_),
        ffn_(job.ffn / job.tp),
        words_(job.vocabulary / job.tp),
        stream_{job.sequence, job.micro_batch_size, job.hidden} {}

  Transformer build(std::int64_t stage) {
    Transformer model{.dense = layer(false), .parameters = parameters(stage)};
    if (job_.experts > 0) model.sparse = layer(true);
    add_ends(model);
    add_update(model);
    const std::int64_t bytes = 2 * tokens_ * job_.hidden;
    model.sends = list_.transfer(Exchange::send, false, bytes).transfer(Exchange::send, true, bytes).take();
    model.receives =
        list_.transfer(Exchange::receive, false, bytes).transfer(Exchange::receive, true, bytes).take();
    model.stray = list_.vector("DSAStatelessGenBitMask", {{1}}, {1}, "").take().front();
    model.stray.core = "DSA_SQE";
    model.stray.is_stray = true;
    return model;
  }

 private:
  void norm(const Dimensions& shape, bool may_add = true) {
    if (job_.norm == "unfused") {
      const Dimensions column{tokens_, 1};
      list_.each({"Pows"}, shape).vector("ReduceMean", {shape}, column).each({"Add"}, column);
      list_.vector("Rsqrt", {column}, column, "aten::rsqrt").each({"Mul", "Cast", "Mul"}, shape).keep();
      return;
    }
    const std::string_view type = job_.norm == "layer"            ? "LayerNormV4"
                                  : job_.norm == "add" && may_add ? "AddRmsNorm"
                                                                  : "RmsNorm";
    list_.vector(type, {shape, {shape.back()}}, shape, "npu::npu_rms_norm").keep();
  }

  void norm_backward(const Dimensions& shape) {
    const Dimensions column{tokens_, 1};
    if (job_.norm == "unfused") {
      list_.each({"Mul", "Cast", "Mul"}, shape)
          .vector("ReduceSum", {shape}, column)
          .each({"Pows", "Muls", "Mul"}, column);
      list_.each({"BroadcastTo", "RealDiv", "Pow", "Mul"}, shape);
      return;
    }
    list_.vector(job_.norm == "layer" ? "LayerNormGradV3" : "RmsNormGrad", {shape, shape, column}, shape,
                 "npu::npu_rms_norm_backward");
    list_.each({"Cast"}, {shape.back()});
  }

  void sum_shares() { list_.collective("allReduce", GroupRole::tp, job_.tp, 2 * tokens_ * job_.hidden); }

  void residual() {
    sum_shares();
    if (job_.norms == 6) norm(stream_, false);
    if (job_.norm != "add") list_.vector("Add", {stream_, stream_}, stream_).keep();
  }

  void attention_core(bool is_backward) {
    const Dimensions query{job_.sequence, job_.micro_batch_size, width_};
    const Dimensions key{job_.sequence, job_.micro_batch_size, kv_width_};
    const Dimensions statistics{job_.micro_batch_size, heads_, job_.sequence, 8};
    const Dimensions scores{job_.micro_batch_size, heads_, job_.sequence, job_.sequence};
    const Dimensions mask{2048, 2048};
    const double flops = 2 * static_cast<double>(tokens_ * width_) * static_cast<double>(job_.sequence);
    if (job_.attention == "unfused") {
      const Dimensions by_head{job_.micro_batch_size * heads_, job_.sequence, head_dim_};
      for (int product = 0; product <= is_backward; ++product)
        list_.cube("BatchMatMul", {by_head, by_head}, scores, flops);
      list_.vector(is_backward ? "SoftmaxGrad" : "SoftmaxV2", {scores}, scores,
                   is_backward ? "aten::_softmax_backward_data" : "aten::_softmax");
      if (!is_backward && job_.recompute != "selective") list_.keep();
      for (int product = 0; product <= is_backward; ++product)
        list_.cube("BatchMatMul", {scores, by_head}, by_head, flops);
    } else if (job_.attention == "unnamed") {
      list_.cube(is_backward ? "MixerGrad" : "Mixer", {query, key, key}, query, flops, "aten::empty");
    } else if (is_backward) {
      list_.cube("FlashAttentionScoreGrad", {query, key, key, query, mask, statistics}, query, 5 * flops,
                 "npu::npu_fusion_attention_grad");
    } else {
      list_.cube("FlashAttentionScore", {query, key, key, mask}, query, 2 * flops,
                 "npu::npu_fusion_attention");
      list_.back().output_shape = shapes_text({statistics, statistics, {}, query});
    }
  }

  Dimensions by_head(std::int64_t width) const {
    return {job_.sequence, job_.micro_batch_size, width / head_dim_, head_dim_};
  }

  void attention() {
    list_.matmul(tokens_, job_.hidden, width_ + 2 * kv_width_).keep();
    for (const std::int64_t width : {width_, kv_width_}) {
      list_.each({"Slice"}, by_head(width));
      if (job_.norms >= 4) norm(by_head(width), false);
    }
    list_.each({"RotaryPositionEmbedding"}, by_head(width_))
        .each({"RotaryPositionEmbedding"}, by_head(kv_width_));
    attention_core(false);
    list_.keep();
    if (job_.norms == 3) norm({tokens_, width_}, false);
    list_.matmul(tokens_, width_, job_.hidden);
  }

  void attention_backward() {
    list_.matmul_backward(tokens_, width_, job_.hidden);
    if (job_.norms == 3) norm_backward({tokens_, width_});
    if (job_.recompute == "selective") attention_core(false);
    attention_core(true);
    for (const std::int64_t width : {kv_width_, width_}) {
      list_.each({"RotaryPositionEmbeddingGrad"}, by_head(width));
      if (job_.norms >= 4) norm_backward(by_head(width));
    }
    list_.each({"ConcatD"}, {tokens_, width_ + 2 * kv_width_})
        .matmul_backward(tokens_, job_.hidden, width_ + 2 * kv_width_);
  }

  void activation(std::int64_t rows, bool is_backward) {
    const bool is_named = job_.attention != "unnamed";
    if (is_backward) {
      list_.vector(is_named ? "SwiGluGrad" : "GateGrad", {{rows, ffn_}, {rows, 2 * ffn_}}, {rows, 2 * ffn_},
                   "npu::npu_swiglu_backward");
    } else {
      list_.vector(is_named ? "SwiGlu" : "Gate", {{rows, 2 * ffn_}}, {rows, ffn_}, "npu::npu_swiglu").keep();
    }
  }

  KernelList& grouped_matmul(std::int64_t inner, std::int64_t columns) {
    const std::int64_t rows = tokens_ * kExpertsPerToken;
    return list_.cube("GroupedMatmul", {{rows, inner}, {job_.experts, inner, columns}}, {rows, columns},
                      2 * static_cast<double>(rows * inner) * static_cast<double>(columns));
  }

  void mlp(bool is_sparse) {
    if (!is_sparse) {
      list_.matmul(tokens_, job_.hidden, 2 * ffn_).keep();
      activation(tokens_, false);
      list_.matmul(tokens_, ffn_, job_.hidden);
      return;
    }
    const Dimensions scores{tokens_, job_.experts};
    const Dimensions routed{tokens_ * kExpertsPerToken, job_.hidden};
    list_.matmul(tokens_, job_.hidden, job_.experts).vector("SoftmaxV2", {scores}, scores, "aten::_softmax");
    list_.vector("TopKV2", {scores}, {tokens_, kExpertsPerToken})
        .vector("MoeTokenPermute", {stream_}, routed)
        .keep();
    grouped_matmul(job_.hidden, 2 * ffn_).keep();
    activation(routed[0], false);
    grouped_matmul(ffn_, job_.hidden).vector("MoeTokenUnpermute", {routed}, stream_);
  }

  void mlp_backward(bool is_sparse) {
    if (!is_sparse) {
      list_.matmul_backward(tokens_, ffn_, job_.hidden);
      activation(tokens_, true);
      list_.matmul_backward(tokens_, job_.hidden, 2 * ffn_);
      return;
    }
    const Dimensions scores{tokens_, job_.experts};
    for (int gradient = 0; gradient < 2; ++gradient) grouped_matmul(job_.hidden, ffn_);
    activation(tokens_ * kExpertsPerToken, true);
    for (int gradient = 0; gradient < 2; ++gradient) grouped_matmul(2 * ffn_, job_.hidden);
    list_.each({"MoeTokenPermuteGrad"}, stream_)
        .vector("SoftmaxGrad", {scores}, scores, "aten::_softmax_backward_data");
    list_.matmul_backward(tokens_, job_.hidden, job_.experts);
  }

  void join_gradients() {
    sum_shares();
    norm_backward(stream_);
    list_.vector("Add", {stream_, stream_}, stream_);
  }

  Transformer::Layer layer(bool is_sparse) {
    norm(stream_);
    attention();
    if (job_.norms > 1) {
      residual();
      norm(stream_);
    }
    mlp(is_sparse);
    residual();
    Transformer::Layer layer{.forward = list_.take()};

    if (job_.norms == 6) norm_backward(stream_);
    mlp_backward(is_sparse);
    if (job_.norms > 1) join_gradients();
    if (job_.norms == 6) norm_backward(stream_);
    attention_backward();
    join_gradients();
    layer.backward = list_.take();

    if (job_.recompute == "full") layer.recomputed = layer.forward;
    if (job_.recompute == "full" || job_.is_forward_only) {
      for (Kernel& kernel : layer.forward) kernel.retained = 0;
      if (!job_.is_forward_only) layer.forward.front().retained = layer.forward.front().bytes;
    }
    layer.backward.back().retained -=
        retained_by(layer.forward) + retained_by(layer.recomputed) + retained_by(layer.backward);
    return layer;
  }

  void add_ends(Transformer& model) {
    const Dimensions table{words_, job_.hidden};
    const Dimensions logits{tokens_, words_};
    model.rotary_table = list_.each({"Range", "Mul", "ConcatD"}, {job_.sequence, head_dim_}).take();
    list_.vector("GatherV2", {table, {job_.micro_batch_size, job_.sequence}}, stream_, "aten::embedding");
    sum_shares();
    model.embedding = list_.each({"Range", "Mul", "ConcatD"}, {job_.sequence, head_dim_}).take();
    norm(stream_);
    list_.matmul(tokens_, job_.hidden, words_).each({"Cast", "Sub", "Exp"}, logits).keep();
    list_.vector("ReduceSum", {logits}, {tokens_})
        .collective("allReduce", GroupRole::tp, job_.tp, 4 * tokens_);
    model.loss = list_.each({"Log", "Sub"}, {tokens_}).take();
    list_.vector("Fill", {{1}}, {1}, "aten::ones_like")
        .each({"Mul", "Cast"}, logits)
        .matmul_backward(tokens_, job_.hidden, words_);
    join_gradients();
    model.loss_backward = list_.take();
    (job_.is_forward_only ? model.loss : model.loss_backward).back().retained -= retained_by(model.loss);
    list_.each({"Cast"}, stream_)
        .vector("EmbeddingDenseGradV2", {stream_}, table, "aten::embedding_dense_backward");
    model.embedding_backward = list_.each({"Cast", "Add"}, table).take();
  }

  std::int64_t parameters(std::int64_t stage) const {
    const std::int64_t chunk = job_.layers / (job_.pp * job_.virtual_stages);
    std::int64_t count = words_ * job_.hidden * ((stage == 0) + (stage == job_.pp - 1));
    for (std::int64_t layer = 0; layer < job_.layers; ++layer) {
      if (layer / chunk % job_.pp != stage) continue;
      count +=
          job_.hidden * (2 * (width_ + kv_width_) + 3 * ffn_ * (has_experts(job_, layer) ? job_.experts : 1));
    }
    return count;
  }

  void add_update(Transformer& model) {
    const Dimensions buffer{model.parameters};
    const Dimensions tensor{model.parameters / job_.dp / kOptimizerTensors};
    model.prologue = list_.vector("ZerosLike", {buffer}, buffer, "").take();
    if (job_.dp > 1) list_.vector("Mul", {buffer}, buffer, "");
    model.gradient_sync =
        list_.collective("reduceScatter", GroupRole::dp, job_.dp, 4 * model.parameters).take();
    for (int index = 0; index < kOptimizerTensors; ++index)
      list_.vector("LpNormV2", {tensor}, {}, "aten::linalg_vector_norm");
    list_.collective("allReduce", GroupRole::tp, job_.tp, 4);
    for (int index = 0; index < kOptimizerTensors; ++index)
      list_.vector("ApplyAdamWV2", std::vector(12, tensor), tensor, "");
    for (int index = 0; index < kOptimizerTensors; ++index)
      list_.vector("Cast", {tensor, tensor}, tensor, "");
    model.optimizer = list_.collective("allGather", GroupRole::dp, job_.dp, 2 * model.parameters).take();
    model.logging = list_.each({"RealDiv"}, {1}).collective("allReduce", GroupRole::dp, job_.dp, 4).take();
  }

  const TrainingJob& job_;
  // One rank's share of each size.
  std::int64_t tokens_;
  std::int64_t heads_;
  std::int64_t head_dim_;
  std::int64_t width_;
  std::int64_t kv_width_;
  std::int64_t ffn_;
  std::int64_t words_;
  // The shape of the residual stream.
  Dimensions stream_;
  KernelList list_;
};

}  // namespace

bool has_experts(const TrainingJob& job, std::int64_t layer) {
  return job.experts > 0 && layer >= job.dense_layers && (layer - job.dense_layers) % job.expert_period == 0;
}

Transformer transformer_of(const TrainingJob& job, std::int64_t stage) { return Builder(job).build(stage); }

}  // namespace npuscope::synth
