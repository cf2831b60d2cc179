#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/answer.h"

namespace npuscope::api {

struct PlanOptions {
  // Profiles of one model, its config.json, or both.
  std::vector<std::filesystem::path> paths;
  std::filesystem::path device;
  std::optional<std::int64_t> step;
  // The first profile gives the defaults of these three.
  std::optional<std::int64_t> devices;
  std::optional<std::int64_t> global_batch;
  std::optional<std::int64_t> sequence;
  std::int64_t devices_per_node = 8;
  std::optional<double> memory_gb;
  std::int64_t top = 30;

  // What is given of the following is not searched.
  std::optional<std::int64_t> tp;
  std::optional<std::int64_t> cp;
  std::optional<std::int64_t> pp;
  std::optional<std::int64_t> dp;
  std::optional<std::int64_t> ep;
  std::optional<std::int64_t> virtual_stages;
  std::optional<std::int64_t> micro_batch_size;
  // "none", "full", or a number of layers of each chunk.
  std::string recompute;
  // "on" or "off".
  std::string distributed_optimizer;
  std::string sequence_parallel;
  // With virtual stages, one for each chunk.
  std::vector<std::int64_t> layers_per_stage;
};

// The parallel layouts that fit, fastest first. That none fits is a finding.
Answer plan(const PlanOptions& options);

}  // namespace npuscope::api
