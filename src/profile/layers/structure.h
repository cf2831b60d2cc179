#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/intervals.h"
#include "profile/analysis/op_class.h"
#include "profile/profile.h"

// How one rank's kernels divide into steps, parts and layers, and what each of them costs.
namespace npuscope::profile {

// An index into `Profile::ops`.
using Row = std::uint32_t;

struct Rows {
  Row begin = 0;
  Row end = 0;

  Row size() const { return empty() ? 0 : end - begin; }
  bool empty() const { return end <= begin; }
};

struct Cost {
  // Sums of durations, whether or not they overlap.
  Nanos compute = 0;
  Nanos communication = 0;
  // Communication while no kernel computes.
  Nanos exposed_communication = 0;
  // Nothing runs, between the previous row and one of these. Over a step, it is the device's idle time.
  Nanos idle = 0;
  // Within `compute`, without the kernels that are fused with communication.
  Nanos matmul = 0;
  Nanos matmul_communication = 0;
  // Within `compute`: fused attention kernels.
  Nanos attention_kernels = 0;
  double flops = 0;

  Cost& operator+=(const Cost& other);
};

// Bytes that the framework has allocated.
struct MemoryUse {
  std::int64_t start = 0;
  std::int64_t peak = 0;
  std::int64_t end = 0;
};

enum class Direction : std::uint8_t { forward, backward, recomputed };

// One run of one layer.
struct Layer {
  Rows rows;
  // The rest of `rows` is attention.
  Rows mlp_rows;
  Direction direction = Direction::forward;
  // Its place among the rank's layers, from the input side.
  std::uint32_t index = 0;
  bool has_experts = false;
  Cost cost;
  Nanos mlp_compute = 0;
  std::optional<MemoryUse> memory;
};

enum class PartKind : std::uint8_t {
  prologue,
  pipeline,
  embedding,
  rotary_table,
  forward,
  // With the final norm and the output layer.
  loss,
  loss_backward,
  // With any recomputation.
  backward,
  embedding_backward,
  gradient_sync,
  optimizer,
  logging,
  // All of a step that has no layers.
  other,
};

std::string_view name_of(PartKind kind);

struct Part {
  PartKind kind = PartKind::other;
  Rows rows;
  std::optional<std::uint32_t> micro_batch;
  // The virtual pipeline stage.
  std::uint32_t chunk = 0;
  // Of a forward or backward part, in the order in which they ran. They cover its rows.
  std::vector<Layer> layers;
  Cost cost;
  std::optional<MemoryUse> memory;
};

struct StepStructure {
  // None if the profile marks no steps. They are then told apart by the optimizer's kernels.
  std::optional<std::uint32_t> id;
  std::uint32_t device = 0;
  Rows rows;
  // From the first row's start to the last end.
  Interval span;
  // In order; they cover `rows`.
  std::vector<Part> parts;
  // On this rank, over all its virtual stages.
  std::uint32_t layers = 0;
  std::uint32_t micro_batches = 0;
  std::uint32_t virtual_stages = 1;
  Cost cost;
  // Time spent in the pipeline's sends and receives while no kernel computes.
  Nanos bubble = 0;

  // Such as "F0 F1 B0 B1", or with virtual stages "F0.0 F1.0 F0.1".
  std::string schedule() const;
};

enum class Recomputation : std::uint8_t { none, selective, some_layers, full };

std::string_view name_of(Recomputation recomputation);

struct Structure {
  // They cover all rows, in order.
  std::vector<StepStructure> steps;
  // The step that stands for the others: of those with the commonest structure, the one of median length.
  std::size_t typical_step = 0;
  // The first row of each norm, fused or not.
  std::vector<Row> forward_norm_rows;
  std::vector<Row> backward_norm_rows;
  std::uint32_t norms_per_layer = 0;
  Recomputation recomputation = Recomputation::none;

  // 0 if the profile shows no layers.
  std::uint32_t layers() const { return steps.empty() ? 0 : steps[typical_step].layers; }
};

// With `only_step`, the other steps and their norms are left out.
Structure find_structure(const Profile& profile, const OpClasses& classes,
                         std::optional<std::int64_t> only_step = std::nullopt);

}  // namespace npuscope::profile
