#include "profile/read/capture/counter_store.h"

#include <algorithm>
#include <cmath>

namespace npuscope::profile::capture {

namespace {

using Store = std::shared_ptr<const CounterStore>;
constexpr double kNotAvailable = std::numeric_limits<double>::quiet_NaN();

// An operator with counters shows zeros for the side that it did not use.
template <class Get>
Counter side_column(const Store& store, CoreKind core, std::string name, std::string meaning, Get get) {
  const auto value = [store, side = static_cast<std::size_t>(core), get](std::size_t op) {
    const auto& sides = store->sides[op];
    if (sides[side] != kNone) return get(store->samples[sides[side]]);
    return sides[1 - side] == kNone ? kNotAvailable : 0.0;
  };
  const bool is_whole = name.ends_with("cycles");
  return {std::move(name), std::move(meaning), is_whole, value};
}

std::string meaning_of(Formula formula) {
  switch (formula) {
    case Formula::ratio:
      return "The share of the cycles in which this unit was busy";
    case Formula::time:
      return "The time in which this unit was busy";
    case Formula::bandwidth:
      return "The bandwidth of this path";
    case Formula::quotient:
      return "The share of the requests that missed or conflicted";
    case Formula::absent:
      return "Not measured on this chip";
    case Formula::amount:
      break;
  }
  return "An amount counted by the hardware";
}

void add_side(std::vector<Counter>& columns, const Store& store, CoreKind core, const std::string& prefix,
              const CounterPlan& plan, double core_mhz) {
  columns.push_back(side_column(store, core, core == CoreKind::cube ? "aicore_time(us)" : "aiv_time(us)",
                                "The time on this kind of core",
                                [](const CounterSample& sample) { return sample.time_us; }));
  columns.push_back(side_column(store, core, prefix + "total_cycles", "The cycles of all its blocks",
                                [](const CounterSample& sample) { return sample.cycles; }));
  for (const Metric& metric : plan.metrics) {
    if (!metric.is_listed) continue;
    const BoundMetric bound(metric, plan.events, core_mhz);
    if (metric.formula == Formula::absent) {
      columns.push_back({prefix + metric.name, meaning_of(metric.formula), false,
                         [](std::size_t) { return kNotAvailable; }});
    } else if (bound.is_recorded()) {
      columns.push_back(side_column(store, core, prefix + metric.name, meaning_of(metric.formula), bound));
    }
  }
}

void add_memory_bound(std::vector<Counter>& columns) {
  const auto ratio_of = [&](const std::string& unit) -> decltype(Counter::value) {
    const auto found = std::ranges::find_if(columns, [&](const Counter& column) {
      return column.name == unit + "_ratio" || column.name == unit + "_exe_ratio";
    });
    return found == columns.end() ? nullptr : found->value;
  };
  const auto mac = ratio_of("mac");
  const auto vec = ratio_of("vec");
  const auto mte2 = ratio_of("mte2");
  if (!mac || !vec || !mte2) return;
  // From the ratios as they are printed, so that a reader can check it.
  const auto printed = [](double ratio) { return std::round(ratio * 1000); };
  columns.push_back({"memory_bound", "Loading time over computing time; above 1, memory is the limit", false,
                     [=](std::size_t op) {
                       const double busiest = std::fmax(printed(mac(op)), printed(vec(op)));
                       return busiest == 0 ? 0 : printed(mte2(op)) / busiest;
                     }});
}

}  // namespace

BoundMetric::BoundMetric(const Metric& metric, const std::vector<std::uint16_t>& events, double core_mhz)
    : formula_(metric.formula) {
  constexpr double kBitsInAGigabyte = 0x1p33;
  const double scale = formula_ == Formula::bandwidth ? core_mhz * 1e6 / kBitsInAGigabyte : 1;
  for (const EventWeight& term : metric.events) {
    const std::size_t slot = std::ranges::find(events, term.event) - events.begin();
    if (slot >= std::min(events.size(), kMostEvents)) continue;
    slots_.at(term_count_) = slot;
    weights_.at(term_count_++) = term.weight * scale;
  }
  if (formula_ == Formula::quotient && term_count_ < 2) term_count_ = 0;
}

std::vector<Counter> counter_columns(const Store& store, const Chip& chip,
                                     const std::array<CounterPlan, 2>& plans, const Device& device) {
  std::vector<Counter> columns;
  add_side(columns, store, CoreKind::cube, chip.has_two_sides() ? "aic_" : "", plans[0], device.core_mhz);
  if (chip.has_two_sides()) {
    add_side(columns, store, CoreKind::vector, "aiv_", plans[1], device.core_mhz);
  } else {
    add_memory_bound(columns);
  }
  if (std::ranges::any_of(columns,
                          [](const Counter& column) { return column.name.ends_with("mac_ratio"); })) {
    columns.push_back(side_column(store, CoreKind::cube, "cube_utilization(%)",
                                  "The share of all cube cores' cycles that the operator used",
                                  [](const CounterSample& sample) { return sample.cube_use; }));
  }
  return columns;
}

std::vector<Counter> unlisted_columns(const Store& store, const std::array<CounterPlan, 2>& plans,
                                      const Device& device) {
  std::vector<Counter> columns;
  for (const CoreKind core : {CoreKind::cube, CoreKind::vector}) {
    const CounterPlan& plan = plans.at(static_cast<std::size_t>(core));
    for (const Metric& metric : plan.metrics) {
      const BoundMetric bound(metric, plan.events, device.core_mhz);
      if (metric.is_listed || !bound.is_recorded()) continue;
      columns.push_back(side_column(store, core, (core == CoreKind::cube ? "aic_" : "aiv_") + metric.name,
                                    meaning_of(metric.formula), bound));
    }
  }
  return columns;
}

}  // namespace npuscope::profile::capture
