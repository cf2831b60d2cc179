#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "base/losses.h"
#include "dump/graph.h"

namespace npuscope::dump::mindspore {

// Reads a .pb graph in the schema of a dump or in that of `save_graphs`, with or without its Model wrapper.
// Of a damaged file it keeps the nodes before the damage. A file without any is a loss and gives nothing.
std::optional<Graph> read_graph(const std::filesystem::path& file, Losses& losses);

// A graph file itself, or those directly in a folder, by graph number.
std::vector<std::filesystem::path> graph_files(const std::filesystem::path& path);

std::vector<Graph> read_graphs(const std::vector<std::filesystem::path>& files, Losses& losses);

}  // namespace npuscope::dump::mindspore
