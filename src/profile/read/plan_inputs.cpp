#include "profile/read/plan_inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "io/json_reader.h"

namespace npuscope::profile {

namespace {

constexpr std::int64_t kLargestSize = 1 << 24;
constexpr std::int64_t kMostLayers = 1024;
// A trace is also a .json file, and may be gigabytes long.
constexpr std::uintmax_t kLargestConfig = 1 << 20;
constexpr double kSmallestRate = 1e-6;
constexpr double kLargestRate = 1e9;

std::optional<bool> flag_of(const Value& value) {
  const bool* flag = std::get_if<bool>(&value.data());
  return flag != nullptr ? std::optional(*flag) : std::nullopt;
}

// Each family of models has its own names for the same sizes.
class Config {
 public:
  using Keys = std::initializer_list<std::string_view>;

  Config(const std::filesystem::path& path, const Value& root)
      : path_(path), root_(root), text_(root["text_config"].is_missing() ? root : root["text_config"]) {}

  std::optional<std::int64_t> find(Keys keys) const {
    for (const std::string_view key : keys) {
      if (text_[key].is_missing()) continue;
      const double size = text_[key].real().value_or(-1);
      if (size < 0 || size > kLargestSize || size != std::floor(size)) {
        throw input_error(path_, fmt::format("{} must be a whole number from 0 to {}", key, kLargestSize));
      }
      if (size > 0) return static_cast<std::int64_t>(size);
    }
    return std::nullopt;
  }

  std::int64_t require(Keys keys) const {
    if (const auto size = find(keys)) return *size;
    throw input_error(path_, fmt::format("lacks {}, which a model's config.json must have", *keys.begin()));
  }

  plan::Transformer read() const {
    plan::Transformer model;
    ModelShape& shape = model.shape;
    const std::int64_t layers = require({"num_hidden_layers", "n_layer", "num_layers"});
    if (layers > kMostLayers) throw input_error(path_, fmt::format("has more than {} layers", kMostLayers));
    shape.hidden = require({"hidden_size", "n_embd", "d_model"});
    shape.heads = require({"num_attention_heads", "n_head"});
    shape.vocabulary = require({"vocab_size", "padded_vocab_size"});
    shape.kv_heads =
        find({"num_key_value_heads", "multi_query_group_num", "num_kv_heads"}).value_or(shape.heads);
    shape.head_dim = find({"head_dim", "kv_channels"}).value_or(shape.hidden / shape.heads);
    shape.ffn =
        find({"intermediate_size", "ffn_hidden_size", "n_inner", "ffn_dim"}).value_or(4 * shape.hidden);
    shape.experts = find({"n_routed_experts", "num_experts", "num_local_experts"}).value_or(0);
    read_attention(shape);
    read_mlps(shape);
    for (std::int64_t layer = 0; layer < layers; ++layer)
      model.has_experts.push_back(shape.experts > 0 && has_experts(layer));
    const auto is_tied = flag_of(text_["tie_word_embeddings"]);
    model.has_tied_embedding = is_tied.value_or(flag_of(root_["tie_word_embeddings"]).value_or(true));
    return model;
  }

 private:
  double real(Keys keys) const { return static_cast<double>(find(keys).value_or(0)); }

  void read_attention(ModelShape& shape) const {
    const auto hidden = static_cast<double>(shape.hidden);
    const auto heads = static_cast<double>(shape.heads);
    const double latent = real({"kv_lora_rank"});
    if (latent == 0) {
      shape.attention_parameters =
          2 * hidden * static_cast<double>((shape.heads + shape.kv_heads) * shape.head_dim);
      return;
    }
    // Latent attention reaches its keys and values, and perhaps its queries, through narrow matrices.
    const double plain = real({"qk_nope_head_dim"});
    const double rotary = real({"qk_rope_head_dim"});
    const double value = real({"v_head_dim"});
    const double query_latent = real({"q_lora_rank"});
    const double queries = heads * (plain + rotary);
    shape.head_dim = static_cast<std::int64_t>((plain + rotary + value) / 2);
    shape.attention_parameters = (query_latent > 0 ? query_latent * (hidden + queries) : hidden * queries) +
                                 hidden * (latent + rotary) + latent * heads * (plain + value) +
                                 heads * value * hidden;
  }

  void read_mlps(ModelShape& shape) const {
    bool is_gated = true;
    for (const std::string_view key : {"hidden_act", "hidden_activation", "activation_function"}) {
      if (contains(text_[key].text(), "elu")) is_gated = contains(text_["model_type"].text(), "gemma");
    }
    const double per_unit = (is_gated ? 3 : 2) * static_cast<double>(shape.hidden);
    shape.mlp_parameters = per_unit * static_cast<double>(shape.ffn);
    if (shape.experts == 0) return;
    shape.experts_per_token = require({"num_experts_per_tok", "moe_topk", "moe_k"});
    shape.expert_ffn = find({"moe_intermediate_size"}).value_or(shape.ffn);
    shape.expert_parameters = per_unit * static_cast<double>(shape.expert_ffn);
    shape.shared_parameters = static_cast<double>(shape.hidden * shape.experts) +
                              real({"n_shared_experts"}) * shape.expert_parameters +
                              per_unit * real({"shared_expert_intermediate_size"});
  }

  bool has_experts(std::int64_t layer) const {
    const auto is_this = [&](const Value& listed) { return listed.integer() == layer; };
    return layer >= find({"first_k_dense_replace"}).value_or(0) &&
           (layer + 1) % find({"decoder_sparse_step"}).value_or(1) == 0 &&
           std::ranges::none_of(text_["mlp_only_layers"].items(), is_this);
  }

  const std::filesystem::path& path_;
  const Value& root_;
  const Value& text_;
};

}  // namespace

std::optional<plan::Transformer> read_model_config(const std::filesystem::path& path) {
  std::error_code error;
  const std::filesystem::path file = std::filesystem::is_directory(path, error) ? path / "config.json" : path;
  if (to_lower(file.extension().string()) != ".json" ||
      std::filesystem::file_size(file, error) > kLargestConfig)
    return std::nullopt;
  const Value root = read_json(file);
  if (root.members().empty() || !root["traceEvents"].is_missing()) return std::nullopt;
  return Config(file, root).read();
}

void read_device_description(const std::filesystem::path& path, plan::Job& job) {
  plan::DeviceModel& device = job.device;
  double memory = 0;
  const std::map<std::string_view, std::variant<double*, bool*>> fields{
      {"memory_gb", &memory},
      {"runtime_gb", &device.runtime_gigabytes},
      {"matmul_tflops", &device.matmul_tflops},
      {"attention_tflops", &device.attention_tflops},
      {"memory_gb_per_s", &device.memory_gigabytes_per_second},
      {"launch_us", &device.launch_us},
      {"node_gb_per_s", &device.node.gigabytes_per_second},
      {"node_latency_us", &device.node.latency_us},
      {"node_is_mesh", &device.has_mesh},
      {"network_gb_per_s", &device.cluster.gigabytes_per_second},
      {"network_latency_us", &device.cluster.latency_us},
      {"fused_attention", &job.software.has_fused_attention},
      {"fused_norms", &job.software.has_fused_norms},
      {"fused_activation", &job.software.has_fused_activation},
      {"fp32_gradients", &job.software.has_full_gradients},
      {"parallel_loss", &job.software.has_parallel_loss},
      {"overlap_gradient_sync", &job.software.overlaps_gradient_sync},
  };
  const Value description = read_json(path);
  if (description.members().empty()) throw input_error(path, "must be a JSON object with at least one key");
  for (const auto& [written, value] : description.members()) {
    const std::string key = to_lower(trim(written));
    const auto field = fields.find(key);
    if (field == fields.end()) {
      throw input_error(path, fmt::format("has the unknown key {}. The keys are {}", written,
                                          fmt::join(std::views::keys(fields), ", ")));
    }
    if (bool* const* flag = std::get_if<bool*>(&field->second)) {
      if (!flag_of(value)) throw input_error(path, fmt::format("{} must be true or false", key));
      **flag = *flag_of(value);
      continue;
    }
    const double number = value.real().value_or(-1);
    const bool may_be_zero = key.ends_with("_us") || key == "runtime_gb";
    const bool is_in_range = number >= (may_be_zero ? 0 : kSmallestRate) && number <= kLargestRate;
    if (!is_in_range) {
      throw input_error(path, fmt::format("{} must be a positive number", key));
    }
    *std::get<double*>(field->second) = number;
    if (key == "matmul_tflops") device.source = plan::Source::described;
    if (key == "node_gb_per_s") device.node.source = plan::Source::described;
    if (key == "network_gb_per_s") device.cluster.source = plan::Source::described;
  }
  if (memory > 0) device.memory_gigabytes = memory;
}

}  // namespace npuscope::profile
