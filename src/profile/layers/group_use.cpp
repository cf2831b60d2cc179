#include "profile/layers/group_use.h"

#include <algorithm>
#include <map>

#include "base/text.h"

namespace npuscope::profile {

namespace {

constexpr std::uint64_t kGroupNumbers = 1000;

}  // namespace

std::optional<std::uint32_t> group_number(std::string_view op_name) {
  const std::size_t mark = op_name.find("__");
  if (mark == std::string_view::npos) return std::nullopt;
  op_name.remove_prefix(mark + 2);
  return parse_number<std::uint32_t>(op_name.substr(0, op_name.find('_')));
}

const Group* group_with_number(const Settings& settings, std::optional<std::uint32_t> number) {
  const auto group = std::ranges::find_if(
      settings.groups, [&](const Group& one) { return one.hash % kGroupNumbers == number; });
  return group == settings.groups.end() ? nullptr : &*group;
}

std::vector<GroupUse> find_group_uses(const Profile& profile, const OpClasses& classes,
                                      const StepStructure& step) {
  struct Tally {
    GroupUse use;
    std::map<PartKind, Nanos> by_part;
  };
  std::map<std::optional<std::uint32_t>, Tally> tallies;
  for (const Part& part : step.parts) {
    for (Row row = part.rows.begin; row < part.rows.end; ++row) {
      const Op& op = profile.ops[row];
      if (!classes[op].is_communication()) continue;
      Tally& tally = tallies[group_number(profile.strings[profile.info(op).name])];
      ++tally.use.operators;
      tally.use.time += op.duration;
      tally.by_part[part.kind] += op.duration;
    }
  }
  std::vector<GroupUse> uses;
  for (auto& [number, tally] : tallies) {
    tally.use.number = number;
    if (const Group* group = group_with_number(profile.settings, number)) tally.use.group = *group;
    tally.use.main_part =
        std::ranges::max_element(tally.by_part, {}, [](const auto& entry) { return entry.second; })->first;
    uses.push_back(std::move(tally.use));
  }
  std::ranges::stable_sort(uses, std::greater(), &GroupUse::time);
  return uses;
}

}  // namespace npuscope::profile
