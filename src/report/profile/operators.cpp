#include "report/profile/operators.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "base/hash_map.h"
#include "base/parallel.h"
#include "base/text.h"
#include "profile/analysis/op_totals.h"
#include "report/cells.h"

namespace npuscope::report {

namespace {

using profile::OpInfo;
using profile::Profile;

constexpr int kCounterDigits = 4;

enum class By : std::uint8_t { type, name, shape };

struct Group {
  std::string type;
  std::string core;
  // The name or the input shapes.
  std::string detail;
  profile::DurationTotals durations;
};

struct Mean {
  double sum = 0;
  std::size_t count = 0;
};

struct Grouping {
  std::vector<Group> groups;
  std::vector<std::uint32_t> group_of_info;
  // By counter, then by group.
  std::vector<std::vector<Mean>> means;
};

StringId detail_of(const OpInfo& info, By by) {
  return by == By::type ? StringId::none : by == By::name ? info.name : info.inputs.shapes;
}

std::uint64_t key_of(std::uint32_t high, StringId low) {
  return std::uint64_t{high} << 32 | static_cast<std::uint32_t>(low);
}

Grouping group_ops(const Profile& profile, const profile::OpClasses& classes, By by, std::size_t most_rows) {
  HashMap<std::uint64_t, std::uint32_t> families;
  HashMap<std::uint64_t, std::uint32_t> numbers;
  std::vector<std::uint32_t> examples;
  Grouping grouping;
  for (std::uint32_t index = 0; index < profile.op_infos.size(); ++index) {
    const OpInfo& info = profile.op_infos[index];
    const auto type = static_cast<std::uint32_t>(classes.of_info(index).type);
    const std::uint32_t family = families.try_emplace(key_of(type, info.core), families.size()).first->second;
    const auto [found, is_new] = numbers.try_emplace(key_of(family, detail_of(info, by)), examples.size());
    if (is_new) examples.push_back(index);
    grouping.group_of_info.push_back(found->second);
  }
  std::vector<double> totals(examples.size());
  for (const profile::Op& op : profile.ops) totals[grouping.group_of_info[op.info]] += to_us(op.duration);
  std::vector<std::uint32_t> order(examples.size());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t kept = std::min(order.size(), most_rows);
  std::ranges::partial_sort(order, order.begin() + static_cast<std::ptrdiff_t>(kept), {},
                            [&](std::uint32_t group) { return std::pair(-totals[group], group); });

  std::vector<std::uint32_t> places(examples.size(), kept);
  for (std::uint32_t place = 0; place < kept; ++place) {
    places[order[place]] = place;
    const std::uint32_t example = examples[order[place]];
    const OpInfo& info = profile.op_infos[example];
    grouping.groups.push_back({std::string(classes.type_name(classes.of_info(example))),
                               std::string(profile.strings[info.core]),
                               std::string(profile.strings[detail_of(info, by)])});
  }
  grouping.groups.push_back({fmt::format("({} more, together)", with_thousands(order.size() - kept))});
  for (std::uint32_t& group : grouping.group_of_info) group = places[group];
  for (const profile::Op& op : profile.ops)
    grouping.groups[grouping.group_of_info[op.info]].durations.add(op.duration);
  grouping.means.assign(profile.counters.size(), std::vector<Mean>(grouping.groups.size()));
  return grouping;
}

void average_counter(const Profile& profile, std::size_t counter, std::span<Grouping> groupings) {
  for (std::size_t row = 0; row < profile.ops.size(); ++row) {
    const double value = profile.counters[counter].value(row);
    if (!std::isfinite(value)) continue;
    for (Grouping& grouping : groupings) {
      Mean& mean = grouping.means[counter][grouping.group_of_info[profile.ops[row].info]];
      mean.sum += value;
      ++mean.count;
    }
  }
}

Table table_of(const Profile& profile, const Grouping& grouping, By by) {
  std::vector<Group> rows;
  std::vector<std::size_t> places;
  double all_us = 0;
  for (std::size_t place = 0; place < grouping.groups.size(); ++place) {
    if (grouping.groups[place].durations.count == 0) continue;
    places.push_back(place);
    all_us += to_us(rows.emplace_back(grouping.groups[place]).durations.total);
  }
  TableOf<Group> table("operators", "Time by operator, longest first", std::move(rows));
  if (by == By::name) table.add({"name", "The operator's name"}, &Group::detail);
  table.add({"type", "The operator's type"}, &Group::type);
  if (by == By::shape) table.add({"shapes", "Of its inputs"}, &Group::detail);
  table.add({"core", "The kind of core"}, &Group::core)
      .add({"total_ms", "All runs together", "ms", 3},
           [](const Group& row) { return to_ms(row.durations.total); })
      .add({"percent", "Of the rank's time in all operators", "%", 2},
           [all_us](const Group& row) { return all_us == 0 ? 0 : 100 * to_us(row.durations.total) / all_us; })
      .add({"count", "Their runs"}, [](const Group& row) { return row.durations.count; })
      .add({"mean_us", "The mean run", "us", 2}, [](const Group& row) { return row.durations.mean_us(); })
      .add({"min_us", "The shortest run"}, [](const Group& row) { return Duration{row.durations.shortest}; })
      .add({"max_us", "The longest run"}, [](const Group& row) { return Duration{row.durations.longest}; });
  for (std::size_t counter = 0; counter < profile.counters.size(); ++counter) {
    const std::vector<Mean>& means = grouping.means[counter];
    // At level 0 a counter is 0 throughout, which means unknown.
    if (std::ranges::all_of(means, [](const Mean& mean) { return mean.sum == 0; })) continue;
    table.table().add(
        {profile.counters[counter].name, profile.counters[counter].meaning + " (mean of the runs)"},
        [means, places](std::size_t row) -> std::optional<double> {
          const Mean& mean = means[places[row]];
          if (mean.count == 0) return std::nullopt;
          return rounded(mean.sum / static_cast<double>(mean.count), kCounterDigits);
        });
  }
  return table.table();
}

}  // namespace

Value operator_tables(const Profile& profile, const profile::OpClasses& classes, std::size_t most_rows) {
  constexpr std::array kNames = {"type", "name", "shape"};
  std::array<Grouping, kNames.size()> groupings;
  parallel_for(groupings.size(), [&](std::size_t by) {
    groupings[by] = group_ops(profile, classes, static_cast<By>(by), most_rows);
  });
  parallel_for(profile.counters.size(),
               [&](std::size_t counter) { average_counter(profile, counter, groupings); });
  Value tables;
  for (std::size_t by = 0; by < kNames.size(); ++by)
    tables.set(kNames[by], table_of(profile, groupings[by], static_cast<By>(by)));
  return tables;
}

}  // namespace npuscope::report
