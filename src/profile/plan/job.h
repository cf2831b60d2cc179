#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "profile/layers/model_shape.h"

// What is to be trained, on what, and how it is spread. Times are milliseconds and sizes bytes.
namespace npuscope::profile::plan {

// Where an input to a prediction comes from, from the most trusted to the least.
enum class Source : std::uint8_t { measured, fitted, extrapolated, described, assumed };

struct Network {
  double gigabytes_per_second = 0;
  double latency_us = 0;
  Source source = Source::assumed;
};

// The rates are those that large kernels reach, not the data sheet's. The defaults are an Ascend 910B's.
struct DeviceModel {
  double matmul_tflops = 220;
  double attention_tflops = 80;
  double memory_gigabytes_per_second = 1100;
  // The host's time for each kernel.
  double launch_us = 25;
  // What the driver and the communication library take.
  double runtime_gigabytes = 2;
  std::optional<double> memory_gigabytes;
  Network node{20, 15};
  Network cluster{20, 30};
  // Each pair of a node's devices has a link of its own, so a larger group has more bandwidth.
  bool has_mesh = true;
  Source source = Source::assumed;
};

// What the training code does, whatever the layout. The defaults are Megatron's.
struct Software {
  bool has_fused_attention = true;
  bool has_fused_norms = true;
  bool has_fused_activation = true;
  // Otherwise gradients have 16 bits.
  bool has_full_gradients = true;
  // Otherwise each TP rank gathers all logits.
  bool has_parallel_loss = true;
  bool recomputes_attention = false;
  bool overlaps_gradient_sync = false;
};

struct Transformer {
  ModelShape shape;
  // For each layer.
  std::vector<bool> has_experts;
  bool has_tied_embedding = false;

  std::uint32_t layers() const { return static_cast<std::uint32_t>(has_experts.size()); }
};

struct Job {
  Transformer model;
  Software software;
  DeviceModel device;
  std::int64_t sequence = 0;
  std::uint32_t devices_per_node = 8;
};

struct Layout {
  std::uint32_t tp = 1;
  std::uint32_t cp = 1;
  std::uint32_t pp = 1;
  std::uint32_t dp = 1;
  std::uint32_t ep = 1;
  std::uint32_t virtual_stages = 1;
  std::uint32_t micro_batch_size = 1;
  std::uint32_t micro_batches = 1;
  // At most this many of each chunk's layers are recomputed.
  std::uint32_t recomputed_layers = 0;
  bool has_distributed_optimizer = true;
  bool has_sequence_parallel = false;
  // The layers of each chunk, in the model's order. Stage `s` has the chunks `s`, `s + pp` and so on.
  std::vector<std::uint32_t> chunk_layers;

  std::vector<std::uint32_t> layers_per_stage() const {
    std::vector<std::uint32_t> layers(pp);
    for (std::size_t chunk = 0; chunk < chunk_layers.size(); ++chunk)
      layers[chunk % pp] += chunk_layers[chunk];
    return layers;
  }
};

inline constexpr double kMebibyte = 1 << 20;
inline constexpr double kGibibyte = 1 << 30;

}  // namespace npuscope::profile::plan
