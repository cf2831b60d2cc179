#include "dump/read/mindspore/units.h"

#include <memory>
#include <mutex>

#include "dump/read/mindspore/step.h"

namespace npuscope::dump::mindspore {

namespace {

// With more devices than this, graphs are read again for each step rather than all kept in memory.
constexpr std::size_t kMostKeptIndexes = 16;

// A device's graphs, read when a step first needs them.
class LazyIndex {
 public:
  std::shared_ptr<const NodeIndex> get(const Device& device, bool keep) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const NodeIndex> index = in_use_.lock();
    if (!index) in_use_ = index = std::make_shared<const NodeIndex>(device);
    if (keep) kept_ = index;
    return index;
  }

 private:
  std::mutex mutex_;
  std::weak_ptr<const NodeIndex> in_use_;
  std::shared_ptr<const NodeIndex> kept_;
};

}  // namespace

std::vector<Unit> find_units(const std::filesystem::path& path) {
  auto found = find_graph_dump(path);
  if (!found) return {};
  const auto source = std::make_shared<const GraphDump>(*std::move(found));
  std::vector<Unit> units;
  for (const Device& device : source->devices) {
    const auto lazy_index = std::make_shared<LazyIndex>();
    for (const auto& [step, places] : device.steps) {
      const auto read = [source, &device, lazy_index, step = step] {
        const auto index = lazy_index->get(device, source->devices.size() <= kMostKeptIndexes);
        Dump dump = read_step(*source, device, *index, step);
        for (const Losses* wider : {&source->losses, &device.losses, &index->losses()})
          dump.losses.append(*wider);
        return dump;
      };
      units.push_back(
          {places.empty() ? device.folder : places.front().path, "graph_dump", step, device.rank, read});
    }
  }
  return units;
}

}  // namespace npuscope::dump::mindspore
