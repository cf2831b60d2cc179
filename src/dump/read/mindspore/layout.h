#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/losses.h"
#include "base/value.h"
#include "dump/dump.h"

// Where the parts of a MindSpore dump lie. Finding that out lists no folder of tensors.
namespace npuscope::dump::mindspore {

enum class Layout : std::uint8_t {
  // <net>/device_<d>/iteration_<i>, or on a CPU <net>/iteration_<i>
  a,
  // device_<d>/<net>_graph_<g>/<g>/<i>
  b,
  // rank_<r>/<net>/<g>/<i>
  c,
  // [<step>/]<time>/<d>/<model>/<model id>/<i>
  d,
  // One folder or file that was taken out of its dump.
  loose,
};

struct FolderPlace {
  std::filesystem::path path;
  // The root graph whose tensors it holds.
  std::uint32_t graph = kNone;
  bool holds_constants = false;
  // Set if the user named one file.
  std::string only_file;
};

struct Device {
  std::filesystem::path folder;
  std::uint32_t id = 0;
  std::uint32_t rank = 0;
  std::string server = "localhost";
  std::map<std::uint32_t, std::vector<FolderPlace>> steps;
  // These three are by graph. A history has the iterations in which the graph ran, dumped or not.
  std::map<std::uint32_t, std::filesystem::path> constants;
  std::map<std::uint32_t, std::filesystem::path> execution_orders;
  std::map<std::uint32_t, std::vector<std::uint32_t>> histories;
  std::vector<std::filesystem::path> graph_files;
  Losses losses;
};

struct GraphDump {
  // The folder that holds the devices' folders.
  std::filesystem::path home;
  Layout layout = Layout::c;
  std::string net;
  // Where neither the layout nor the settings say, only the files do.
  std::optional<bool> is_sync;
  // "Ascend", "GPU" or "CPU", and MindSpore's version, if they were recorded.
  std::string target;
  std::string version;
  // The rank table's `server_list`, if there is one.
  Value servers;
  // By rank.
  std::vector<Device> devices;
  Losses losses;

  // The steps that ran, as far as the dump can tell, whether or not they were dumped.
  std::uint64_t step_count(const Device& device) const;
};

// The dump at, around or up to two folders below `path`, narrowed to what lies within `path`.
// Throws an input error if several dumps lie below it.
std::optional<GraphDump> find_graph_dump(const std::filesystem::path& path);

Loss stray_loss(const std::filesystem::path& path);

}  // namespace npuscope::dump::mindspore
