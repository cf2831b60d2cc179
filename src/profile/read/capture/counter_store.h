#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "profile/profile.h"
#include "profile/read/capture/counter_records.h"
#include "profile/read/capture/metric_sets.h"

namespace npuscope::profile::capture {

// One kind of core's counts during one operator.
struct CounterSample {
  double time_us = 0;
  double cycles = 0;
  // The share of the device's cube cycles during the operator that it used, in percent.
  double cube_use = 0;
  // By slot.
  std::array<double, kMostEvents> counts{};
};

// The raw counts of every operator. Columns are computed from them when they are read.
struct CounterStore {
  std::vector<CounterSample> samples;
  // For each operator, the sample of its cube and of its vector side, or kNone.
  std::vector<std::array<std::uint32_t, 2>> sides;
};

// A metric whose events have been looked up in the list that was recorded.
class BoundMetric {
 public:
  BoundMetric(const Metric& metric, const std::vector<std::uint16_t>& events, double core_mhz);

  bool is_recorded() const { return term_count_ > 0; }
  Formula formula() const { return formula_; }

  double operator()(const CounterSample& sample) const {
    double sum = 0;
    for (std::size_t term = 0; term < term_count_; ++term)
      sum += sample.counts[slots_[term]] * weights_[term];
    if (formula_ == Formula::amount) return sum;
    if (formula_ == Formula::quotient) {
      const double divisor = sample.counts[slots_[1]];
      return divisor == 0 ? 0 : sample.counts[slots_[0]] / divisor;
    }
    const double ratio = sample.cycles == 0 ? 0 : sum / sample.cycles;
    return formula_ == Formula::time ? ratio * sample.time_us : ratio;
  }

 private:
  static constexpr std::size_t kMostTerms = 5;
  Formula formula_;
  std::size_t term_count_ = 0;
  std::array<std::uint8_t, kMostTerms> slots_{};
  std::array<double, kMostTerms> weights_{};
};

// What one kind of core was set to count.
struct CounterPlan {
  std::vector<std::uint16_t> events;
  std::vector<Metric> metrics;
};

// The vendor's columns, in its order.
std::vector<Counter> counter_columns(const std::shared_ptr<const CounterStore>& store, const Chip& chip,
                                     const std::array<CounterPlan, 2>& plans, const Device& device);
std::vector<Counter> unlisted_columns(const std::shared_ptr<const CounterStore>& store,
                                      const std::array<CounterPlan, 2>& plans, const Device& device);

}  // namespace npuscope::profile::capture
