#pragma once

#include <optional>
#include <vector>

#include "profile/plan/job.h"

namespace npuscope::profile::plan {

// The cluster, the batch, and whatever the user has fixed. The rest is searched.
struct Request {
  std::uint32_t devices = 0;
  std::uint32_t global_batch = 0;
  double memory_bytes = 0;
  std::optional<std::uint32_t> tp;
  std::optional<std::uint32_t> cp;
  std::optional<std::uint32_t> pp;
  std::optional<std::uint32_t> dp;
  std::optional<std::uint32_t> ep;
  std::optional<std::uint32_t> virtual_stages;
  std::optional<std::uint32_t> micro_batch_size;
  std::optional<std::uint32_t> recomputed_layers;
  std::optional<bool> has_distributed_optimizer;
  std::optional<bool> has_sequence_parallel;
  // For each chunk, in the model's order.
  std::vector<std::uint32_t> chunk_layers;
};

// Every way to divide the devices that Megatron accepts. Throws a usage error that names the rule if there is
// none.
std::vector<Layout> parallel_sizes(const Job& job, const Request& request);
// Those sizes with each micro-batch size and number of virtual stages.
std::vector<Layout> schedules_of(const Job& job, const Request& request, Layout sizes);

}  // namespace npuscope::profile::plan
