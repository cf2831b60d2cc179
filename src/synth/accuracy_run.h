#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "io/output.h"

namespace npuscope::synth {

// The forward pass of a made-up residual network, really computed, with each layer's MLP split over the
// ranks. Runs with the same sizes and seed have the same weights and data.
struct AccuracyRun {
  std::int64_t layers = 4;
  std::int64_t width = 32;
  std::int64_t tokens = 16;
  std::int64_t ranks = 1;
  std::int64_t steps = 1;
  std::int64_t seed = 0;
  // "float32" or "bfloat16".
  std::string dtype = "float32";
  // "L1" or "mix".
  std::string level = "mix";
  bool saves_tensors = false;
  // Its products add their terms in another order, and so round differently.
  bool is_other_device = false;
  // In the last step: "none", "epsilon" (a layer norm's argument), "scale" (a GELU is 10 % too large) or
  // "overflow" (a linear makes an infinity).
  std::string fault = "none";
  std::int64_t fault_layer = 0;
  std::int64_t fault_rank = 0;
};

// Writes it as msprobe would. Returns the name of the faulty entry, or nothing.
std::string write_accuracy_run(const AccuracyRun& run, const std::filesystem::path& folder,
                               OutputSet& outputs);

}  // namespace npuscope::synth
