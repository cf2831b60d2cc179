#include "dump/read/mindspore/layout.h"

#include <algorithm>
#include <set>

#include "dump/read/mindspore/graph_file.h"
#include "dump/read/mindspore/home.h"
#include "dump/read/mindspore/metadata.h"
#include "io/folder.h"

namespace npuscope::dump::mindspore {

namespace {

namespace fs = std::filesystem;

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

// Walks from a dump's home down to its folders of tensors, along and below the path that the user gave.
class LayoutWalk {
 public:
  LayoutWalk(GraphDump& dump, fs::path given) : dump_(dump), given_(std::move(given)) {}

  void walk(const Home& home) {
    if (home.layout == Layout::loose) return walk_loose();
    if (home.layout == Layout::d) return walk_runs();
    if (home.is_device) {
      dump_.devices.push_back({.folder = home.folder});
    } else {
      find_devices(home.layout == Layout::c ? "rank_" : "device_");
    }
    std::vector<fs::path> metadata = {home.folder / ".metadata"};
    if (home.layout == Layout::a) metadata = {home.folder.parent_path() / ".metadata"};
    for (const Device& device : dump_.devices) metadata.push_back(device.folder / ".dump_metadata");
    read_metadata(dump_, metadata);
    if (home.layout == Layout::a) dump_.net = home.folder.filename();
    for (Device& device : dump_.devices) {
      apply_rank_table(dump_, device);
      walk_device(device);
    }
  }

 private:
  bool is_wanted(const fs::path& path) const { return is_within(path, given_) || is_within(given_, path); }

  // Calls `take(folder, name)` for each wanted folder. What it refuses, and every file, is stray.
  template <class Take>
  void for_folders(const fs::path& parent, Losses& losses, Take take) const {
    for (const auto& [name, is_folder] : list_folder(parent)) {
      const fs::path path = parent / name;
      if (name.starts_with('.') || !is_wanted(path)) continue;
      if (!is_folder || !take(path, name)) losses.add(stray_loss(path));
    }
  }

  FolderPlace place_of(const fs::path& folder, std::uint32_t graph) const {
    return {
        .path = folder, .graph = graph, .only_file = given_.parent_path() == folder ? given_.filename() : ""};
  }

  // The home may be a folder of the user's own, so only what looks like a device's folder can be stray.
  void find_devices(std::string_view prefix) {
    std::uint32_t position = 0;
    for (const auto& [name, is_folder] : list_folder(dump_.home)) {
      if (!is_folder || !name.starts_with(prefix)) continue;
      const fs::path folder = dump_.home / name;
      const auto id = number_after(prefix, name);
      const std::uint32_t rank = dump_.layout == Layout::c ? id.value_or(0) : position;
      if (id) ++position;
      if (!is_wanted(folder)) continue;
      if (id) {
        dump_.devices.push_back({.folder = folder, .id = *id, .rank = rank});
      } else {
        dump_.losses.add(stray_loss(folder));
      }
    }
  }

  void walk_device(Device& device) {
    device.graph_files = graph_files(device.folder / "graphs");
    read_execution_order_folder(device.folder / "execution_order", device);
    std::map<std::string, std::vector<fs::path>> nets;
    for_folders(device.folder, device.losses, [&](const fs::path& folder, const std::string& name) {
      if (name == "graphs" || name == "execution_order") return true;
      if (name == "debug_files") return walk_steps(folder, kNone, device);
      if (dump_.layout == Layout::a) {
        const auto step = number_after("iteration_", name);
        if (step) device.steps[*step].push_back(place_of(folder, kNone));
        return step.has_value();
      }
      const auto async_graph = parse_async_graph_folder(name);
      const bool is_net = dump_.layout == Layout::b ? async_graph.has_value() : holds_numbered(folder);
      if (is_net) nets[dump_.layout == Layout::b ? std::string(async_graph->net) : name].push_back(folder);
      return is_net || name == dump_.net;
    });
    if (nets.empty()) return;
    if (!nets.contains(dump_.net)) dump_.net = nets.begin()->first;
    for (const auto& [net, folders] : nets) {
      if (net == dump_.net) {
        for (const fs::path& folder : folders) walk_graphs(folder, device);
      } else {
        device.losses.add(
            {.kind = "other_net",
             .unit = "net",
             .file = folders.front(),
             .detail = "another run's net lies beside " + dump_.net + "; give its folder to read it"});
      }
    }
  }

  static bool holds_numbered(const fs::path& folder) {
    return std::ranges::any_of(list_folder(folder), [](const FolderEntry& entry) {
      return entry.is_folder && number_after("", entry.name);
    });
  }

  void walk_graphs(const fs::path& net, Device& device) const {
    for_folders(net, device.losses, [&](const fs::path& folder, const std::string& name) {
      const auto graph = number_after("", name);
      std::error_code error;
      if (graph && fs::is_directory(folder / "constants", error))
        device.constants[*graph] = folder / "constants";
      return graph && walk_steps(folder, *graph, device);
    });
  }

  bool walk_steps(const fs::path& parent, std::uint32_t graph, Device& device) const {
    for_folders(parent, device.losses, [&](const fs::path& folder, const std::string& name) {
      const auto step = number_after("", name);
      if (step) device.steps[*step].push_back(place_of(folder, graph));
      return step || name == "constants";
    });
    return true;
  }

  // In layout D, a folder of tensors has two numbers: that of the step, if any, and that of the iteration.
  using StepNumbers = std::pair<std::uint32_t, std::uint32_t>;
  struct RunDevice {
    Device device;
    std::map<StepNumbers, std::vector<FolderPlace>> folders;
  };

  void walk_runs() {
    std::map<std::uint32_t, RunDevice> devices;
    for (const auto& [name, is_folder] : list_folder(dump_.home)) {
      const fs::path folder = dump_.home / name;
      if (!is_folder || !is_wanted(folder)) continue;
      if (is_time_folder(name)) {
        walk_run(folder, 0, devices);
      } else if (const auto step = number_after("", name)) {
        for_folders(folder, dump_.losses, [&](const fs::path& run, const std::string& time) {
          if (is_time_folder(time)) walk_run(run, *step, devices);
          return is_time_folder(time);
        });
      }
    }
    for (auto& [id, found] : devices) {
      found.device.id = found.device.rank = id;
      number_steps(found);
      dump_.devices.push_back(std::move(found.device));
    }
  }

  void walk_run(const fs::path& run, std::uint32_t step, std::map<std::uint32_t, RunDevice>& devices) {
    for_folders(run, dump_.losses, [&](const fs::path& folder, const std::string& name) {
      const auto id = number_after("", name);
      if (!id) return false;
      RunDevice& found = devices[*id];
      found.device.folder = folder;
      Device models;
      bool has_own_files = false;
      for (const auto& [model, is_folder] : list_folder(folder)) {
        if (model.starts_with('.') || !is_wanted(folder / model)) continue;
        has_own_files |= !is_folder;
        if (is_folder) walk_graphs(folder / model, models);
        if (is_folder && dump_.net.empty()) dump_.net = model;
      }
      if (has_own_files) models.steps[0].push_back(place_of(folder, kNone));
      for (const auto& [iteration, places] : models.steps) {
        std::ranges::copy(places, std::back_inserter(found.folders[{step, iteration}]));
      }
      found.device.losses.append(models.losses);
      return true;
    });
  }

  // One of the two numbers stays 0 or follows the other, unless each step sank several iterations.
  static void number_steps(RunDevice& found) {
    std::set<std::uint32_t> taken;
    bool is_ambiguous = false;
    for (const auto& [numbers, places] : found.folders) {
      const bool is_of_model =
          std::ranges::any_of(places, [](const auto& place) { return place.graph != kNone; });
      is_ambiguous |= is_of_model && !taken.insert(std::max(numbers.first, numbers.second)).second;
    }
    std::uint32_t position = 0;
    for (const auto& [numbers, places] : found.folders) {
      const std::uint32_t step = is_ambiguous ? position++ : std::max(numbers.first, numbers.second);
      std::ranges::copy(places, std::back_inserter(found.device.steps[step]));
    }
  }

  void walk_loose() {
    std::error_code error;
    const fs::path folder = fs::is_directory(given_, error) ? given_ : given_.parent_path();
    Device& device = dump_.devices.emplace_back(Device{.folder = folder});
    device.graph_files = graph_files(folder);
    read_execution_order_folder(folder, device);
    const std::string name = folder.filename();
    const auto step = number_after("", name).value_or(number_after("iteration_", name).value_or(0));
    device.steps[step].push_back(place_of(folder, kNone));
  }

  GraphDump& dump_;
  fs::path given_;
};

}  // namespace

Loss stray_loss(const fs::path& path) {
  return {.kind = "stray_file",
          .unit = "file",
          .file = path,
          .detail = "its name fits no part of a MindSpore dump, so it was not read"};
}

std::uint64_t GraphDump::step_count(const Device& device) const {
  const bool counts_from_one = layout == Layout::a || layout == Layout::b;
  std::uint64_t dumped = 0;
  if (!device.steps.empty()) dumped = std::uint64_t{device.steps.rbegin()->first} + (counts_from_one ? 0 : 1);
  std::uint64_t ran = 0;
  for (const auto& [graph, history] : device.histories) {
    if (!history.empty()) ran = std::max(ran, std::uint64_t{history.back()} + 1);
  }
  // A run that sinks its dataset leaves one more folder than it ran steps.
  return ran > 0 && dumped <= ran + 1 ? ran : dumped;
}

std::optional<GraphDump> find_graph_dump(const fs::path& path) {
  fs::path given = fs::absolute(path).lexically_normal();
  if (!given.has_filename()) given = given.parent_path();
  const auto home = find_home(given);
  if (!home) return std::nullopt;
  GraphDump dump{.home = home->folder, .layout = home->layout};
  if (dump.layout != Layout::c && dump.layout != Layout::loose) dump.is_sync = dump.layout == Layout::a;
  LayoutWalk(dump, given).walk(*home);

  for (Device& device : dump.devices) {
    // The constants of a graph that ran in no dumped step still are tensors to look at.
    if (device.steps.empty() && !device.constants.empty()) device.steps[0];
    if (!device.steps.empty()) continue;
    if (!is_within(device.folder, given)) return std::nullopt;
    dump.losses.add({.kind = "empty_device",
                     .unit = "device",
                     .file = device.folder,
                     .detail = "the device's folder holds no step",
                     .affects = "all results of that device"});
  }
  std::ranges::stable_sort(dump.devices, {}, &Device::rank);
  return dump.devices.empty() ? std::nullopt : std::optional(std::move(dump));
}

}  // namespace npuscope::dump::mindspore
