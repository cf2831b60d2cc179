#pragma once

#include <filesystem>
#include <string_view>

#include "base/value.h"

namespace npuscope {

// Reads a small file, such as metadata or settings, whole. Throws an input error with the cause.
// An integer too large for 63 bits becomes text.
Value read_json(const std::filesystem::path& path);
// Likewise for text that came from `path`.
Value parse_json(std::string_view json, const std::filesystem::path& path);

bool is_utf8(std::string_view text);

}  // namespace npuscope
