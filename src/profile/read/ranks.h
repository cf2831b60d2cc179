#pragma once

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

// The profiles at, around or a few folders below `path`, by rank. Empty if there are none.
std::vector<RankSource> find_ranks(const std::filesystem::path& path);

}  // namespace npuscope::profile
