#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace npuscope::profile {

// A reader may skip the parts that a command does not want.
struct ReadOptions {
  bool counters = true;
  // One iteration, from 1, of one graph model.
  std::optional<std::uint32_t> model_id;
  std::optional<std::uint32_t> iteration_id;
  // Only these counters; empty for all.
  std::vector<std::string> counter_names;
  // Without this, operators are read only if step times or communication must be derived from them.
  bool ops = true;
  bool communication = false;
  // Allocations and memory samples.
  bool memory = false;
  // Host events, launches, calls and frequencies. In a text profile they cost a pass over the trace.
  bool host = false;

  bool wants_counter(std::string_view name) const {
    return counters && (counter_names.empty() || std::ranges::count(counter_names, name) != 0);
  }
};

// A rank's profile on disk, found but not yet read.
struct RankSource {
  std::filesystem::path path;
  // As `info` shows it, such as "capture".
  std::string kind;
  std::optional<std::uint32_t> rank;
  // Throws an input error if nothing can be read.
  std::function<Profile(const ReadOptions&)> read;
};

// Which to take where a raw capture lies beside the files exported from it. Only the exported ones
// know the framework's steps.
enum class Prefer : std::uint8_t { exported, raw };

// The profiles at, around or a few folders below `path`, by rank. Empty if there are none.
std::vector<RankSource> find_ranks(const std::filesystem::path& path, Prefer prefer = Prefer::exported);

}  // namespace npuscope::profile
