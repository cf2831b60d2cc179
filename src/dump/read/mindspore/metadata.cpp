#include "dump/read/mindspore/metadata.h"

#include <algorithm>

#include "base/error.h"
#include "dump/read/mindspore/home.h"
#include "dump/read/mindspore/list_file.h"
#include "io/folder.h"
#include "io/json_reader.h"

namespace npuscope::dump::mindspore {

namespace {

namespace fs = std::filesystem;

Value first_json(const std::vector<fs::path>& folders, std::string_view name, Losses& losses) {
  for (const fs::path& folder : folders) {
    std::error_code ignored;
    if (!fs::exists(folder / name, ignored)) continue;
    try {
      return read_json(folder / name);
    } catch (const Error& error) {
      losses.add({.kind = "unreadable_metadata",
                  .unit = "file",
                  .file = folder / name,
                  .detail = error.what(),
                  .affects = "the mode, target or ranks shown; the folders were used instead"});
    }
  }
  return {};
}

bool is_true(const Value& value) {
  const bool* const flag = std::get_if<bool>(&value.data());
  return flag != nullptr && *flag;
}

std::vector<std::uint32_t> read_history(const fs::path& file, Losses& losses) {
  std::vector<std::uint32_t> iterations;
  const std::vector<std::string> lines = read_list_file(file, losses);
  for (const std::string& line : lines) {
    if (const auto iteration = number_after("", line)) iterations.push_back(*iteration);
  }
  losses.add({.kind = "malformed_history",
              .count = lines.size() - iterations.size(),
              .unit = "line",
              .file = file,
              .detail = "lines of the run history are no iteration numbers",
              .affects = "the step count, and which step precedes which"});
  // A rerun into the same folder appends its own.
  std::ranges::sort(iterations);
  iterations.erase(std::unique(iterations.begin(), iterations.end()), iterations.end());
  return iterations;
}

}  // namespace

void read_metadata(GraphDump& dump, const std::vector<fs::path>& folders) {
  const Value settings = first_json(folders, "data_dump.json", dump.losses);
  const Value config = first_json(folders, "config.json", dump.losses);
  dump.servers = first_json(folders, "hccl.json", dump.losses)["server_list"];
  dump.net = settings["common_dump_settings"]["net_name"].text();
  dump.target = config["device_target"].text();
  dump.version = config["ms_version"].text();
  if (dump.layout != Layout::c) return;
  if (dump.target == "GPU" || dump.target == "CPU") {
    dump.is_sync = true;
  } else if (!settings.is_missing()) {
    dump.is_sync = is_true(settings["e2e_dump_settings"]["enable"]);
  }
}

void apply_rank_table(const GraphDump& dump, Device& device) {
  for (const Value& server : dump.servers.items()) {
    for (const Value& listed : server["device"].items()) {
      const auto id = listed["device_id"].integer();
      const auto rank = listed["rank_id"].integer();
      if (!id || !rank || (dump.layout == Layout::c ? *rank != device.rank : *id != device.id)) continue;
      device.id = static_cast<std::uint32_t>(*id);
      device.rank = static_cast<std::uint32_t>(*rank);
      device.server = server["server_id"].text();
      return;
    }
  }
}

void read_execution_order_folder(const fs::path& folder, Device& device) {
  for (const FolderEntry& entry : list_folder(folder)) {
    const fs::path file = folder / entry.name;
    const std::string stem = file.stem();
    if (file.extension() != ".csv") continue;
    if (const auto graph = number_after("ms_execution_order_graph_", stem))
      device.execution_orders[*graph] = file;
    if (const auto graph = number_after("ms_global_execution_order_graph_", stem)) {
      device.histories[*graph] = read_history(file, device.losses);
    }
  }
}

}  // namespace npuscope::dump::mindspore
