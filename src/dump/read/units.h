#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "dump/dump.h"

namespace npuscope::dump {

// The dump of one rank in one step, found on disk but not yet read.
struct Unit {
  std::filesystem::path path;
  // As `info` shows it: "msprobe_dump" or "graph_dump".
  std::string kind;
  std::optional<std::uint32_t> step;
  std::optional<std::uint32_t> rank;
  // Throws an input error if nothing can be read.
  std::function<Dump()> read;
};

// The units at, around or a few folders below `path`, by step and then rank. Empty if there are none.
std::vector<Unit> find_units(const std::filesystem::path& path);

// Those of the given steps and ranks; an empty list means all. Throws an error that says what there is
// if none is left.
std::vector<Unit> choose_units(const std::filesystem::path& path, const std::vector<std::int64_t>& steps,
                               const std::vector<std::int64_t>& ranks);

}  // namespace npuscope::dump
