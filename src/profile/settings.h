#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// How the job and its profiler were set up.
namespace npuscope::profile {

// The sizes that Megatron calls its distributed arguments.
struct Parallelism {
  std::uint32_t tensor = 1;
  std::uint32_t pipeline = 1;
  std::uint32_t data = 1;
  std::uint32_t context = 1;
  std::uint32_t expert = 1;
  std::uint32_t world = 1;
  bool has_sequence_parallel = false;
};

// Ranks that communicate with each other.
struct Group {
  // Such as "group_name_19".
  std::string id;
  // Operators' names hold its last three digits.
  std::uint64_t hash = 0;
  // "tp", "pp", "dp", "dp_cp", "mp", "embd", "default_group" and so on; may be empty.
  std::string role;
  // Global ranks, ascending. A rank's position is its rank within the group.
  std::vector<std::uint32_t> ranks;
};

struct Settings {
  std::optional<Parallelism> parallelism;
  std::vector<Group> groups;
  // The variables that the profiler looked at. An unset one is empty.
  std::map<std::string, std::string> environment;
  // Absent when the profile does not say.
  std::optional<bool> records_shapes;
  std::optional<bool> records_memory;
  std::optional<bool> records_stacks;
  std::string cann_version;
  std::string torch_npu_version;
  // The profile came with analysis.db, so its users' tools look for databases.
  bool has_analysis_database = false;
  // Only a database has these.
  std::string host_id;
  std::string host_name;
  std::optional<std::uint32_t> device;

  const Group* find_group(std::uint64_t hash) const;
};

// The number by which communication files refer to the group with this id.
std::uint64_t group_hash_of(std::string_view id);

}  // namespace npuscope::profile
