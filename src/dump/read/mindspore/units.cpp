#include "dump/read/mindspore/units.h"

#include <memory>

#include "dump/read/mindspore/step.h"

namespace npuscope::dump::mindspore {

namespace {

// With more devices than this, graphs are read again for each step rather than all kept in memory.
constexpr std::size_t kMostKeptIndexes = 16;

}  // namespace

std::vector<Unit> find_units(const std::filesystem::path& path) {
  auto found = find_graph_dump(path);
  if (!found) return {};
  const auto source = std::make_shared<const GraphDump>(*std::move(found));
  std::vector<Unit> units;
  for (const Device& device : source->devices) {
    const auto index = std::make_shared<LazyIndex>(device, source->devices.size() <= kMostKeptIndexes);
    for (const auto& [step, places] : device.steps) {
      const auto read = [source, &device, index, step = step] {
        return read_step(*source, device, *index, step);
      };
      units.push_back(
          {places.empty() ? device.folder : places.front().path, "graph_dump", step, device.rank, read});
    }
  }
  return units;
}

}  // namespace npuscope::dump::mindspore
