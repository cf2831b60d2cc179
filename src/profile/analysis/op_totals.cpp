#include "profile/analysis/op_totals.h"

#include <map>

#include "base/hash_map.h"

namespace npuscope::profile {

namespace {

struct Key {
  std::uint32_t device;
  StringId type;
  StringId core;
  bool operator==(const Key&) const = default;
};

// The cache's housekeeping has no row anywhere, yet is part of the vendor's hundred percent.
void add_housekeeping(const Profile& profile, std::map<std::uint32_t, double>& totals) {
  const StringId write_back = profile.strings.find("WRITE_BACK");
  const StringId invalidate = profile.strings.find("INVALID");
  if (write_back == StringId::none && invalidate == StringId::none) return;
  for (const Task& task : profile.tasks) {
    const StringId core = task.info == kNone ? StringId::none : profile.op_infos[task.info].core;
    if (core != StringId::none && (core == write_back || core == invalidate))
      totals[task.device] += to_us(task.duration);
  }
}

}  // namespace

std::vector<TypeTotals> totals_by_type(const Profile& profile, OpSelection selection, bool name_the_untyped) {
  const StringId communication = profile.strings.find(kCommunicationCore);
  std::vector<TypeTotals> rows;
  HashMap<Key, std::uint32_t> row_of;
  for (const Op& op : profile.ops) {
    const OpInfo& info = profile.info(op);
    const bool communicates = communication != StringId::none && info.core == communication;
    // A kernel that carries out a collective belongs to neither.
    const bool is_collective = communicates && !profile.strings[info.name].ends_with("AivKernel");
    if (selection == OpSelection::compute ? communicates : !is_collective) continue;
    const Key key{op.device, info.type == StringId::none && name_the_untyped ? info.name : info.type,
                  info.core};
    const auto [entry, is_new] = row_of.try_emplace(key, rows.size());
    if (is_new) rows.push_back({key.device, key.type, key.core});
    rows[entry->second].durations.add(op.duration);
  }

  std::map<std::uint32_t, double> totals;
  for (const TypeTotals& row : rows) totals[row.device] += to_us(row.durations.total);
  if (selection == OpSelection::compute) add_housekeeping(profile, totals);
  for (TypeTotals& row : rows) {
    row.percent = row.durations.total == 0 ? 0 : 100 * to_us(row.durations.total) / totals[row.device];
  }
  std::erase_if(rows, [](const TypeTotals& row) { return row.type == StringId::none; });
  std::ranges::sort(rows, {}, [&](const TypeTotals& row) {
    return std::tuple(-row.durations.total, row.device, profile.strings[row.core], profile.strings[row.type]);
  });
  return rows;
}

}  // namespace npuscope::profile
