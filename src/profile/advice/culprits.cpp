#include "profile/advice/culprits.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/shortened.h"

namespace npuscope::profile::advice {

namespace {
constexpr std::size_t kNamesInEvidence = 3;
}  // namespace

void Culprits::blame(Row row, double share) {
  const Nanos saving = take(ledger_.kernels[row], share);
  if (saving == 0) return;
  by_info_.resize(ledger_.profile.op_infos.size());
  const Op& op = ledger_.profile.ops[row];
  Runs& runs = by_info_[op.info];
  runs = {row, runs.duration + op.duration, runs.saving + saving};
  ++count_;
}

Claim Culprits::claim(std::string_view what) const {
  Runs all;
  std::vector<NamedTime> times;
  for (const Runs& runs : by_info_) {
    if (runs.saving == 0) continue;
    all = {0, all.duration + runs.duration, all.saving + runs.saving};
    std::string_view shapes = ledger_.profile.strings[ledger_.info(runs.row).inputs.shapes];
    shapes = shapes.substr(0, shapes.find_last_not_of(';') + 1);
    std::string name = shortened(ledger_.type(runs.row), kLongestName);
    if (!shapes.empty()) name += fmt::format(" [{}]", shortened(shapes, kLongestName));
    times.push_back({std::move(name), runs.duration});
  }
  if (times.empty()) return {};
  return {all.saving,
          fmt::format("{}: {}, {} a step. Most: {}.", what, ledger_.count_per_step(count_, "kernel"),
                      ledger_.time_per_step(all.duration), largest_of(times, ledger_.steps.count()))};
}

std::string largest_of(const std::vector<NamedTime>& times, std::size_t step_count) {
  std::map<std::string_view, Nanos> by_name;
  for (const NamedTime& one : times) by_name[one.name] += one.time;
  std::vector<std::pair<std::string_view, Nanos>> sums(by_name.begin(), by_name.end());
  std::ranges::stable_sort(sums, std::greater(), [](const auto& sum) { return sum.second; });
  std::vector<std::string> words;
  for (const auto& [name, time] : sums) {
    if (words.size() == kNamesInEvidence || time <= 0) break;
    words.push_back(fmt::format("{} {}", name, time_text(time / static_cast<Nanos>(step_count))));
  }
  return fmt::format("{}", fmt::join(words, ", "));
}

}  // namespace npuscope::profile::advice
