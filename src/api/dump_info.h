#pragma once

#include <filesystem>
#include <optional>

#include "base/answer.h"

// Both give nothing if the path holds no msprobe dump.
namespace npuscope::api {

// What was recorded, of which steps and ranks, and whether it is whole.
std::optional<Answer> dump_info(const std::filesystem::path& path);

// That, with the first NaN or infinity if there is one, and what to run next.
std::optional<Answer> dump_summary(const std::filesystem::path& path);

}  // namespace npuscope::api
