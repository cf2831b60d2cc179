#pragma once

#include <filesystem>
#include <optional>

#include "base/answer.h"

namespace npuscope::api {

// A MindSpore dump or graph file at a glance, after checking the size of every tensor.
// Nothing if the path is neither.
std::optional<Answer> graph_dump_info(const std::filesystem::path& path);

}  // namespace npuscope::api
