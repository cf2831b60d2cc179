#include "report/profile/memory.h"

#include <algorithm>
#include <map>

#include "profile/layers/figures.h"

namespace npuscope::report {

namespace {

using profile::MemorySample;

constexpr std::size_t kMostPoints = 2000;

struct Point {
  std::string component;
  MemorySample sample;
  std::size_t samples = 0;
};

std::map<std::string_view, std::vector<MemorySample>> samples_by_component(const profile::Profile& profile) {
  std::map<std::string_view, std::vector<MemorySample>> components;
  for (const MemorySample& sample : profile.memory_samples)
    components[profile.strings[sample.component]].push_back(sample);
  if (!components.empty()) return components;
  for (const profile::Allocation& block : profile.allocations) {
    if (block.allocated_at && block.total_allocated > 0)
      components["allocator"].push_back({*block.allocated_at, block.total_allocated, block.total_reserved});
  }
  for (auto& [name, samples] : components) std::ranges::stable_sort(samples, {}, &MemorySample::time);
  return components;
}

}  // namespace

Table memory_curve(const profile::Profile& profile, Nanos origin) {
  std::vector<Point> points;
  for (const auto& [component, samples] : samples_by_component(profile)) {
    const std::size_t stride = (samples.size() + kMostPoints - 1) / kMostPoints;
    for (std::size_t first = 0; first < samples.size(); first += stride) {
      const auto run = std::span(samples).subspan(first, std::min(stride, samples.size() - first));
      MemorySample highest = std::ranges::max(run, {}, &MemorySample::allocated);
      highest.reserved = std::ranges::max(run, {}, &MemorySample::reserved).reserved;
      points.push_back({std::string(component), highest, run.size()});
    }
  }
  const auto megabytes = [](std::int64_t MemorySample::* bytes) {
    return [bytes](const Point& point) {
      return point.sample.*bytes == 0 ? std::nullopt : std::optional(profile::megabytes(point.sample.*bytes));
    };
  };
  return TableOf<Point>("memory", "Device memory over time", std::move(points))
      .add({"component", "Whose memory it is"}, &Point::component)
      .add({"time_ms", "On the host, since the first operator", "ms", 3},
           [origin](const Point& point) { return to_ms(point.sample.time) - to_ms(origin); })
      .add({"allocated_mb", "In use", "MB", 2}, megabytes(&MemorySample::allocated))
      .add({"reserved_mb", "Taken from the device", "MB", 2}, megabytes(&MemorySample::reserved))
      .add({"samples", "The samples that it is the highest of"}, &Point::samples)
      .table();
}

}  // namespace npuscope::report
