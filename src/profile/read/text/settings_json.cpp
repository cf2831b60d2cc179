#include "profile/read/text/settings_json.h"

#include <algorithm>

#include "base/text.h"
#include "io/json_reader.h"
#include "profile/read/finish.h"

namespace npuscope::profile::text {

namespace {

std::optional<bool> flag_of(const Value& value) {
  const bool* flag = std::get_if<bool>(&value.data());
  return flag == nullptr ? std::nullopt : std::optional(*flag);
}

Parallelism parallelism_of(const Value& arguments) {
  const auto size = [&](std::string_view key) {
    return std::max(to_optional_id(arguments[key].integer()).value_or(1), 1U);
  };
  return {.tensor = size("tensor_model_parallel_size"),
          .pipeline = size("pipeline_model_parallel_size"),
          .data = size("data_parallel_size"),
          .context = size("context_parallel_size"),
          .expert = size("expert_model_parallel_size"),
          .world = size("world_size"),
          .has_sequence_parallel = flag_of(arguments["sequence_parallel"]).value_or(false)};
}

}  // namespace

void read_profiler_info(const std::filesystem::path& path, Profile& profile) {
  const Value info = read_json(path);
  const Value& common = info["config"]["common_config"];
  Settings& settings = profile.settings;
  settings.records_shapes = flag_of(common["record_shapes"]);
  settings.records_memory = flag_of(common["profile_memory"]);
  settings.records_stacks = flag_of(common["with_stack"]);
  settings.cann_version = info["cann_version"].text();
  settings.torch_npu_version = info["torch_npu_version"].text();
  constexpr std::string_view kLevel = "Level";
  const std::string_view level = info["config"]["experimental_config"]["_profiler_level"].text();
  if (level.starts_with(kLevel) && !profile.level)
    profile.level = parse_number<int>(level.substr(kLevel.size()));
}

void read_metadata(const std::filesystem::path& path, Profile& profile) {
  add_metadata(read_json(path), profile.settings);
}

Group make_group(const std::string& id, std::string_view role, const Value& ranks) {
  Group group{id, group_hash_of(id), std::string(role)};
  for (const Value& member : ranks.items()) {
    if (const auto rank = to_optional_id(member.integer())) group.ranks.push_back(*rank);
  }
  std::ranges::sort(group.ranks);
  return group;
}

void add_metadata(const Value& metadata, Settings& settings) {
  for (const Member& variable : metadata["ENV_VARIABLES"].members()) {
    settings.environment[variable.key] = variable.value.text();
  }
  if (const Value& arguments = metadata["distributed_args"]; !arguments.members().empty()) {
    settings.parallelism = parallelism_of(arguments);
  }
  for (const auto& [id, description] : metadata["parallel_group_info"].members()) {
    Group group = make_group(id, description["group_name"].text(), description["global_ranks"]);
    if (settings.find_group(group.hash) == nullptr) settings.groups.push_back(std::move(group));
  }
}

}  // namespace npuscope::profile::text
