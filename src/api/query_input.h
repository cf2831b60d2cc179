#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "base/losses.h"
#include "io/sql/schema.h"

namespace npuscope::api {

struct QueryInput {
  std::filesystem::path path;
  // Empty for all.
  std::vector<std::int64_t> ranks;
  std::vector<std::int64_t> steps;
};

using TableFilter = std::function<bool(std::string_view table)>;

// The tables of the profiles or dumps at a path, each over all ranks, and the table of losses. Only those
// that are `wanted` can be scanned. `with_statistics` computes those that a dump does not record.
std::vector<sql::Source> open_sources(const QueryInput& input, const TableFilter& wanted,
                                      bool with_statistics, Losses& losses);

}  // namespace npuscope::api
