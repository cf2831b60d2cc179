#include "api/profile_summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "profile/analysis/op_totals.h"
#include "profile/analysis/overlap.h"

namespace npuscope::api {

namespace {

using profile::OpSelection;
using profile::Profile;

constexpr std::size_t kShown = 12;
// Of each rank, in the facts.
constexpr std::size_t kMostTypes = 1000;

struct DeviceTime {
  std::uint32_t rank = 0;
  std::uint32_t device = 0;
  profile::TimeSplit split;
};

struct TypeTime {
  std::string type;
  std::optional<std::string> core;
  std::int64_t count = 0;
  Nanos total = 0;
};

struct RankSummary {
  std::vector<DeviceTime> devices;
  std::vector<TypeTime> types;
  std::size_t ops = 0;
  double op_us = 0;
  std::vector<std::string> notes;
};

RankSummary summarise(Profile& profile, std::optional<std::int64_t> step) {
  if (step) {
    std::erase_if(profile.ops, [&](const profile::Op& op) { return op.step != *step; });
    profile.tasks.clear();
  }
  RankSummary summary{.ops = profile.ops.size(), .notes = profile.notes};
  for (const profile::Op& op : profile.ops) summary.op_us += to_us(op.duration);
  for (const profile::Overlap& overlap : overlap_by_device(profile)) {
    summary.devices.push_back({*profile.rank, overlap.device, overlap.split()});
  }
  for (const OpSelection selection : {OpSelection::compute, OpSelection::collectives}) {
    const auto rows = totals_by_type(profile, selection, /*name_the_untyped=*/true);
    for (const profile::TypeTotals& row : std::span(rows).first(std::min(rows.size(), kMostTypes))) {
      summary.types.push_back({std::string(profile.strings[row.type]),
                               std::optional<std::string>(profile.strings.get(row.core)), row.durations.count,
                               row.durations.total});
    }
  }
  return summary;
}

Table device_table(std::vector<DeviceTime> devices) {
  using profile::TimeSplit;
  const auto ms = [](Nanos TimeSplit::* part) {
    return [part](const DeviceTime& row) { return to_ms(row.split.*part); };
  };
  return TableOf<DeviceTime>("devices", "How each device's time divides", std::move(devices))
      .add({"rank", "The rank"}, &DeviceTime::rank)
      .add({"device", "The device"}, &DeviceTime::device)
      .add({"span_ms", "From its first task to its last", "ms", 3}, ms(&TimeSplit::span))
      .add({"computing_ms", "Some kernel was running", "ms", 3}, ms(&TimeSplit::computing))
      .add({"exposed_ms", "It only communicated", "ms", 3}, ms(&TimeSplit::exposed))
      .add({"free_ms", "It did neither", "ms", 3}, ms(&TimeSplit::free))
      .add({"communication_ms", "All communication, hidden or not", "ms", 3}, ms(&TimeSplit::communication))
      .table();
}

Table type_table(const std::vector<RankSummary>& ranks) {
  std::map<std::pair<std::string, std::optional<std::string>>, TypeTime> merged;
  double op_us = 0;
  for (const RankSummary& rank : ranks) {
    op_us += rank.op_us;
    for (const TypeTime& row : rank.types) {
      TypeTime& sum = merged.try_emplace({row.type, row.core}, TypeTime{row.type, row.core}).first->second;
      sum.count += row.count;
      sum.total += row.total;
    }
  }
  std::vector<TypeTime> rows;
  rows.reserve(merged.size());
  for (auto& [key, row] : merged) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater(), &TypeTime::total);
  return TableOf<TypeTime>("top_ops", "Time by type of operator over all devices; by name at level 0",
                           std::move(rows))
      .add({"total_ms", "All runs together", "ms", 3}, [](const TypeTime& row) { return to_ms(row.total); })
      .add({"percent", "Of the time in all operators", "%", 1},
           [op_us](const TypeTime& row) { return op_us == 0 ? 0 : 100 * to_us(row.total) / op_us; })
      .add({"count", "Their runs"}, &TypeTime::count)
      .add({"mean_us", "The mean run", "us", 1},
           [](const TypeTime& row) { return to_us(row.total) / static_cast<double>(row.count); })
      .add({"core", "The kind of core"}, &TypeTime::core)
      .add({"operator", "The type or the name"}, &TypeTime::type)
      .table();
}

std::string verdict(const std::vector<DeviceTime>& devices, std::size_t ops) {
  double span = 0;
  double computing = 0;
  double exposed = 0;
  for (const DeviceTime& device : devices) {
    span += to_ms(device.split.span);
    computing += to_ms(device.split.computing);
    exposed += to_ms(device.split.exposed);
  }
  if (ops == 0 || span == 0) return "No operator ran.";
  return fmt::format(
      "{} on {} in {:.3f} ms: {:.1f} % computing, {:.1f} % waiting for communication, {:.1f} % free.",
      counted(ops, "operator"), counted(devices.size(), "device"), span / static_cast<double>(devices.size()),
      100 * computing / span, 100 * exposed / span, std::max(0.0, 100 * (span - computing - exposed) / span));
}

void describe(const std::vector<RankSummary>& ranks, const ProfileChoice& choice, Answer& answer) {
  std::vector<DeviceTime> devices;
  std::size_t ops = 0;
  for (const RankSummary& rank : ranks) {
    devices.insert(devices.end(), rank.devices.begin(), rank.devices.end());
    ops += rank.ops;
  }
  answer.say(verdict(devices, ops), Tone::heading);
  const Table times = device_table(std::move(devices));
  const Table types = type_table(ranks);
  if (ops > 0) {
    answer.show(times.head(kShown));
    if (times.row_count() > kShown) answer.say("  'npuscope cluster' compares all ranks.", Tone::quiet);
    answer.say("Top operators", Tone::heading);
    answer.show(types.head(kShown));
  }
  for (const std::string& note : ranks.front().notes) answer.say(note, Tone::warning);
  answer.facts.set("kind", choose_ranks(choice).front().kind)
      .set("ops", ops)
      .set("devices", times)
      .set("top_ops", types)
      .set("notes", ranks.front().notes);
}

}  // namespace

Answer profile_summary(const ProfileChoice& choice) {
  Answer answer;
  const auto ranks = summarise_ranks(choice, {.counters = false}, answer.losses,
                                     [&](Profile& profile) { return summarise(profile, choice.step); });
  describe(ranks, choice, answer);
  return answer;
}

Answer profile_summary(const ProfileChoice& choice, Profile& only_rank) {
  Answer answer;
  describe({summarise(only_rank, choice.step)}, choice, answer);
  return answer;
}

}  // namespace npuscope::api
