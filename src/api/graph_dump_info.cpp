#include "api/graph_dump_info.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/graph.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/text.h"
#include "dump/read/mindspore/graph_file.h"
#include "dump/read/mindspore/step.h"

namespace npuscope::api {

namespace {

using namespace dump::mindspore;

constexpr std::size_t kDevicesShown = 32;
constexpr std::size_t kStepRangesShown = 6;
constexpr std::array<std::string_view, 5> kLayoutNames = {"A", "B", "C", "D", "loose"};

struct DeviceSummary {
  std::uint32_t id = 0;
  std::uint32_t rank = 0;
  std::string server;
  std::uint64_t steps = 0;
  StepContents contents;
  std::vector<std::uint32_t> dumped_steps;
  std::vector<std::string> graph_names;
  Value::Array graph_runs;
};

Value::Array graph_runs(const Device& device, const std::vector<dump::Graph>& graphs) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, bool> has_data;
  for (const auto& [graph, history] : device.histories) {
    for (const std::uint32_t step : history) has_data[{step, graph}];
  }
  for (const auto& [step, places] : device.steps) {
    for (const FolderPlace& place : places) {
      if (place.graph != dump::kNone) has_data[{step, place.graph}] = true;
    }
  }
  Value::Array runs;
  for (const auto& [run, is_dumped] : has_data) {
    const auto [step, id] = run;
    std::string name = fmt::format("kernel_graph_{}", id);
    std::vector<std::string> parts;
    for (const dump::Graph& graph : graphs) {
      if (graph.id == id) name = graph.name;
      if (graph.id != id && graph.root_id == id) parts.push_back(graph.name);
    }
    runs.push_back(Value()
                       .set("step", step)
                       .set("graph_name", name)
                       .set("sub_graph_names", parts)
                       .set("has_data", is_dumped));
  }
  return runs;
}

DeviceSummary summarise(const GraphDump& source, const Device& device, Progress& progress) {
  DeviceSummary summary{
      .id = device.id, .rank = device.rank, .server = device.server, .steps = source.step_count(device)};
  for (const auto& [step, places] : device.steps) summary.dumped_steps.push_back(step);
  LazyIndex lazy_index(device, true);
  std::vector<StepContents> steps(summary.dumped_steps.size());
  parallel_for(steps.size(), [&](std::size_t position) {
    steps[position] = count_step(source, device, lazy_index, summary.dumped_steps[position]);
    progress.advance();
  });
  const auto index = lazy_index.get();
  summary.graph_runs = graph_runs(device, index->graphs());
  for (const dump::Graph& graph : index->graphs()) summary.graph_names.push_back(graph.name);
  summary.contents.losses = device.losses;
  summary.contents.losses.append(index->losses());
  for (const StepContents& step : steps) summary.contents.add(step);
  return summary;
}

// "0-3, 6".
std::string ranges_text(const std::vector<std::uint32_t>& numbers) {
  std::vector<std::string> ranges;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (ranges.size() == kStepRangesShown)
      return fmt::format("{}, ... {}", fmt::join(ranges, ", "), numbers.back());
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    ranges.push_back(first == last ? fmt::to_string(numbers[first])
                                   : fmt::format("{}-{}", numbers[first], numbers[last]));
  }
  return ranges.empty() ? "none" : fmt::format("{}", fmt::join(ranges, ", "));
}

Value device_facts(const DeviceSummary& device) {
  return Value()
      .set("device_id", device.id)
      .set("rank_id", device.rank)
      .set("server_id", device.server)
      .set("steps", device.steps)
      .set("dumped_steps", device.dumped_steps)
      .set("graphs", device.graph_names.size())
      .set("graph_names", device.graph_names)
      .set("graph_runs", device.graph_runs)
      .set("tensors", device.contents.tensors)
      .set("statistics", device.contents.statistics)
      .set("overflows", device.contents.overflows);
}

Table device_table(std::vector<DeviceSummary> devices) {
  using Row = DeviceSummary;
  return TableOf<Row>("devices", "The devices of a dump", std::move(devices))
      .add({"rank"}, &Row::rank)
      .add({"device"}, &Row::id)
      .add({"server"}, &Row::server)
      .add({"steps"}, &Row::steps)
      .add({"dumped"}, [](const Row& row) { return ranges_text(row.dumped_steps); })
      .add({"graphs"}, [](const Row& row) { return row.graph_names.size(); })
      .add({"tensors"}, [](const Row& row) { return row.contents.tensors; })
      .add({"statistics only"}, [](const Row& row) { return row.contents.statistics; })
      .table();
}

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

Answer describe_dump(const GraphDump& source) {
  std::uint64_t step_count = 0;
  for (const Device& device : source.devices) step_count += device.steps.size();
  Progress progress("Checking tensors", step_count);
  std::vector<DeviceSummary> devices(source.devices.size());
  parallel_for(devices.size(), [&](std::size_t index) {
    devices[index] = summarise(source, source.devices[index], progress);
  });

  StepContents total{.losses = source.losses};
  Value::Array facts;
  for (const DeviceSummary& device : devices) {
    total.add(device.contents);
    facts.push_back(device_facts(device));
  }
  const std::string_view mode = source.is_sync.value_or(!total.is_async) ? "sync" : "async";
  const std::string_view layout = kLayoutNames[static_cast<std::size_t>(source.layout)];
  Answer answer{.losses = std::move(total.losses)};
  answer.facts.set("kind", "graph_dump")
      .set("net", text_or_null(source.net))
      .set("mode", mode)
      .set("layout", layout)
      .set("device_target", text_or_null(source.target))
      .set("mindspore_version", text_or_null(source.version))
      .set("server_list", source.servers)
      .set("devices", std::move(facts));

  std::vector<std::string> traits = {std::string(mode), fmt::format("layout {}", layout)};
  if (!source.target.empty()) traits.push_back(source.target);
  if (!source.version.empty()) traits.push_back("MindSpore " + source.version);
  answer.say(fmt::format("MindSpore graph dump{}{} ({})", source.net.empty() ? "" : " of ", source.net,
                         fmt::join(traits, ", ")),
             Tone::heading);
  const std::size_t device_count = devices.size();
  answer.show(device_table(std::move(devices)).head(kDevicesShown));
  if (device_count > kDevicesShown)
    answer.say(fmt::format("  and {} more", device_count - kDevicesShown), Tone::quiet);
  if (total.overflows > 0) {
    answer.say(fmt::format("The device reported an overflow in {}.", counted(total.overflows, "operator")),
               Tone::warning);
  }
  answer.say(
      "Next: `npuscope watch` checks the tensors, `npuscope overflow` finds the first NaN, `npuscope graph` "
      "shows the nodes.",
      Tone::quiet);
  return answer;
}

}  // namespace

std::optional<Answer> graph_dump_info(const std::filesystem::path& path) {
  if (path.extension() != ".pb") {
    if (const auto source = find_graph_dump(path)) return describe_dump(*source);
  }
  if (graph_files(path).empty()) return std::nullopt;
  Answer answer = graph({.path = path});
  answer.facts.set("kind", "graph");
  return answer;
}

}  // namespace npuscope::api
