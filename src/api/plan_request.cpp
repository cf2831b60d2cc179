#include "api/plan_request.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "api/profiles.h"
#include "base/error.h"
#include "base/text.h"
#include "profile/read/plan_inputs.h"

namespace npuscope::api {

namespace {

using namespace profile::plan;

constexpr std::int64_t kLargestCount = 1 << 24;

std::optional<std::uint32_t> count_of(std::string_view flag, std::optional<std::int64_t> value) {
  if (!value) return std::nullopt;
  if (*value < 1 || *value > kLargestCount) {
    throw usage_error(fmt::format("{} must be from 1 to {}", flag, with_thousands(kLargestCount)));
  }
  return static_cast<std::uint32_t>(*value);
}

std::uint32_t required_count(std::string_view flag, std::optional<std::int64_t> value,
                             std::optional<std::int64_t> profiled) {
  if (!value && !profiled) throw usage_error(fmt::format("{} is needed when there is no profile", flag));
  return *count_of(flag, value ? value : profiled);
}

std::optional<bool> switch_of(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(to_lower(text) == "on");
}

std::optional<std::uint32_t> recomputed_layers(const std::string& text) {
  const std::string word = to_lower(text);
  if (word.empty()) return std::nullopt;
  if (word == "none") return 0;
  if (word == "full") return std::numeric_limits<std::uint32_t>::max();
  if (const auto count = parse_number<std::uint32_t>(word)) return count;
  throw usage_error("--recompute must be none, full or a number of layers");
}

void fix_layers(const PlanOptions& options, std::uint32_t layers, Request& request) {
  if (options.layers_per_stage.empty()) return;
  for (const std::int64_t count : options.layers_per_stage)
    request.chunk_layers.push_back(*count_of("--layers-per-stage", count));
  if (std::reduce(options.layers_per_stage.begin(), options.layers_per_stage.end()) != layers) {
    throw usage_error(
        fmt::format("--layers-per-stage must add up to the model's {}", counted(layers, "layer")));
  }
  const auto chunks = static_cast<std::uint32_t>(request.chunk_layers.size());
  request.pp = request.pp.value_or(std::max(1U, chunks / request.virtual_stages.value_or(1)));
  request.virtual_stages = request.virtual_stages.value_or(chunks / *request.pp);
  if (std::uint64_t{*request.pp} * *request.virtual_stages != chunks) {
    throw usage_error("--layers-per-stage needs a number for each virtual stage of each stage");
  }
}

Request request_of(const PlanOptions& options, const Job& job, const std::vector<Trial>& trials) {
  std::optional<std::int64_t> devices;
  std::optional<std::int64_t> batch;
  if (!trials.empty()) {
    const Layout& layout = trials.front().layout;
    devices = layout.tp * layout.cp * layout.pp * layout.dp;
    batch = std::int64_t{layout.dp} * layout.micro_batch_size * layout.micro_batches;
  }
  const std::optional<double> memory = options.memory_gb ? options.memory_gb : job.device.memory_gigabytes;
  if (!(memory > 0)) throw usage_error("--memory-gb must give the memory of one device, such as 64");
  Request request{
      .devices = required_count("--devices", options.devices, devices),
      .global_batch = required_count("--global-batch", options.global_batch, batch),
      .memory_bytes = *memory * kGibibyte,
      .tp = count_of("--tp", options.tp),
      .cp = count_of("--cp", options.cp),
      .pp = count_of("--pp", options.pp),
      .dp = count_of("--dp", options.dp),
      .ep = count_of("--ep", options.ep),
      .virtual_stages = count_of("--virtual-stages", options.virtual_stages),
      .micro_batch_size = count_of("--micro-batch-size", options.micro_batch_size),
      .recomputed_layers = recomputed_layers(options.recompute),
      .has_distributed_optimizer = switch_of(options.distributed_optimizer),
      .has_sequence_parallel = switch_of(options.sequence_parallel),
  };
  fix_layers(options, job.model.layers(), request);
  return request;
}

// Trials may have fewer layers than the model. Links that any of them measured count for all.
Job merged_job(const std::vector<Trial>& trials, const std::optional<Transformer>& config) {
  Job job =
      std::ranges::max_element(trials, {}, [](const Trial& trial) { return trial.job.model.layers(); })->job;
  job.sequence = trials.front().job.sequence;
  if (config) job.model = *config;
  const profile::ModelShape& shape = job.model.shape;
  for (const Trial& trial : trials) {
    const profile::ModelShape& other = trial.job.model.shape;
    if (other.hidden != shape.hidden || other.heads != shape.heads ||
        (other.ffn > 0 && shape.ffn > 0 && other.ffn != shape.ffn)) {
      throw input_error(
          trial.path,
          fmt::format("is of another model: hidden size {}, {} heads and MLP width {}, not {}, {} and {}",
                      other.hidden, other.heads, other.ffn, shape.hidden, shape.heads, shape.ffn));
    }
    for (const auto links : {&DeviceModel::node, &DeviceModel::cluster}) {
      if ((job.device.*links).source != Source::measured) job.device.*links = trial.job.device.*links;
    }
  }
  if (shape.vocabulary == 0) {
    throw input_error(
        trials.front().path,
        "shows no vocabulary. Add a rank of the first or last stage, or the model's config.json");
  }
  return job;
}

}  // namespace

PlanRequest read_plan_request(const PlanOptions& options, Losses& losses) {
  if (options.paths.empty()) throw usage_error("plan needs a profile or a config.json");
  PlanRequest result;
  Job& job = result.job;
  job.devices_per_node = *count_of("--devices-per-node", options.devices_per_node);
  if (!options.device.empty()) profile::read_device_description(options.device, job);
  std::optional<Transformer> config;
  for (const std::filesystem::path& path : options.paths) {
    const bool holds_ranks = std::filesystem::is_directory(path) && !profile::find_ranks(path).empty();
    if (auto model = holds_ranks ? std::nullopt : profile::read_model_config(path)) {
      if (config) throw usage_error("plan takes one config.json");
      config = std::move(model);
      continue;
    }
    auto ranks = summarise_ranks(
        {.path = path, .step = options.step}, {.counters = false, .communication = true, .memory = true},
        losses, [&](const profile::Profile& profile) { return measure_rank(profile, options.step); });
    result.trials.push_back(describe_trial(path, std::move(ranks), job));
  }
  if (result.trials.empty()) {
    job.model = *config;
  } else {
    job = merged_job(result.trials, config);
  }
  job.sequence = required_count("--sequence", options.sequence,
                                result.trials.empty() ? std::nullopt : std::optional(job.sequence));
  result.request = request_of(options, job, result.trials);
  return result;
}

}  // namespace npuscope::api
