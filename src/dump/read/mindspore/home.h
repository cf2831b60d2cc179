#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>

#include "dump/read/mindspore/layout.h"

namespace npuscope::dump::mindspore {

// The folder that holds a dump's devices, and so tells its layout.
struct Home {
  std::filesystem::path folder;
  Layout layout = Layout::c;
  // It is the one device's own folder: that of a CPU in layout A, or a rank's under another name.
  bool is_device = false;
};

// Goes by the names of folders alone. `path` is absolute. Throws an input error if it finds several.
std::optional<Home> find_home(const std::filesystem::path& path);

// The 3 of "rank_3" for the prefix "rank_", or of "3" for none.
std::optional<std::uint32_t> number_after(std::string_view prefix, std::string_view name);
// "20240815093000".
bool is_time_folder(std::string_view name);

struct AsyncGraphFolder {
  std::string_view net;
  std::uint32_t graph = 0;
};
// "<net>_graph_<g>".
std::optional<AsyncGraphFolder> parse_async_graph_folder(std::string_view name);

}  // namespace npuscope::dump::mindspore
