#include "profile/tables/iterations.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace npuscope::profile {

namespace {

constexpr std::size_t kLongestListed = 5;

std::string local_time(const std::optional<Recording>& recording) {
  constexpr Nanos kSecond = 1'000'000'000;
  if (!recording) return "N/A";
  return fmt::format("{:%Y-%m-%d %H:%M:%S}.{:06}", fmt::localtime(recording->begin / kSecond),
                     recording->begin % kSecond / 1000);
}

}  // namespace

std::vector<IterationCount> count_iterations(const Profile& profile) {
  std::vector<IterationCount> rows;
  for (const Device& device : profile.devices) {
    const IterationCount bare{fmt::format("device_{}", device.id), local_time(device.recording),
                              profile.session.rank, device.id};
    std::map<std::uint32_t, std::vector<const Step*>> models;
    for (const Step& step : profile.steps) {
      if (step.device == device.id) models[step.model].push_back(&step);
    }
    if (models.empty()) rows.push_back(bare);
    for (auto& [model, steps] : models) {
      std::ranges::stable_sort(steps, std::greater(), [](const Step* step) { return step->span.length(); });
      std::vector<std::uint32_t> ids;
      for (const Step* step : steps) ids.push_back(step->id);
      IterationCount& row = rows.emplace_back(bare);
      row.model = model;
      row.last_iteration = std::ranges::max(ids);
      ids.resize(std::min(ids.size(), kLongestListed));
      row.longest_iterations = fmt::format("{}", fmt::join(ids, ","));
    }
  }
  if (!profile.calls.empty() || rows.empty())
    rows.push_back({"host", local_time(profile.session.recording), profile.session.rank});
  return rows;
}

Table iteration_table(std::vector<IterationCount> rows) {
  using Row = IterationCount;
  return TableOf<Row>("iterations", "The devices, models and iterations of captures", std::move(rows))
      .add({"Job Info", "Always N/A"}, [](const Row&) { return Cell(); })
      .add({"Device ID", "The device"}, &Row::device)
      .add({"Dir Name", "Its folder in the capture"}, &Row::folder)
      .add({"Collection Time", "When profiling began, in local time"}, &Row::collection_time)
      .add({"Model ID", "The graph model; 4294967295 for steps that the user marked"}, &Row::model)
      .add({"Iteration Number", "The id of its last iteration"}, &Row::last_iteration)
      .add({"Top Time Iteration", "Its longest iterations"}, &Row::longest_iterations)
      .add({"Rank ID", "The rank"}, &Row::rank)
      .table();
}

}  // namespace npuscope::profile
