#include "profile/read/capture/counters.h"

#include <algorithm>

#include "base/large_vector.h"
#include "base/text.h"
#include "profile/read/capture/counter_store.h"
#include "profile/read/capture/op_finder.h"

namespace npuscope::profile::capture {

namespace {

// A counted time that is more than this many times the task's duration is garbage.
constexpr double kMostTimesTheDuration = 2;

// Gathers one device's records into the store.
class Collector {
 public:
  Collector(const Side& side, const Device& device, const std::array<CounterPlan, 2>& plans,
            const Profile& profile, CounterStore& store)
      : chip_(*side.chip),
        device_(device),
        profile_(profile),
        store_(store),
        finder_(profile.ops, device.id, *side.chip) {
    const auto samples =
        std::ranges::equal_range(profile.frequencies, device.id, {}, &FrequencySample::device);
    if (std::ranges::all_of(samples, &FrequencySample::mhz)) frequencies_ = samples;
    for (std::size_t core = 0; core < plans.size(); ++core) {
      for (const Metric& metric : plans[core].metrics) {
        if (metric.is_listed && metric.formula == Formula::time)
          pipe_times_[core].emplace_back(metric, plans[core].events, device.core_mhz);
      }
    }
  }

  void add(const CounterRecord& record) {
    const std::uint32_t op = find_op(record);
    if (op == kNone) return;
    const OpInfo& info = profile_.info(profile_.ops[op]);
    const std::size_t side = chip_.has_two_sides() ? static_cast<std::size_t>(record.core) : 0;
    std::uint32_t& index = store_.sides[op][side];
    if (index == kNone) {
      index = store_.samples.size();
      store_.samples.emplace_back();
      tallies_.push_back({.op = op, .core = record.core, .is_from_blocks = record.is_block});
    }
    Tally& tally = tallies_[tallies_.size() - (store_.samples.size() - index)];
    if (tally.records == (record.is_block ? info.mix_blocks : 1)) return;
    ++tally.records;
    tally.has_overflowed |= record.has_overflowed;

    CounterSample& sample = store_.samples[index];
    sample.cycles += static_cast<double>(record.cycles);
    for (std::size_t slot = 0; slot < kMostEvents; ++slot)
      sample.counts[slot] += static_cast<double>(record.counts[slot]);
    if (record.duration) {
      sample.time_us = to_us(*record.duration);
    } else {
      const std::uint32_t blocks = record.blocks.value_or(record.is_block ? info.mix_blocks : info.blocks);
      sample.time_us = time_of(sample.cycles, blocks, record.core, mhz_at(record.end));
    }
  }

  // Withdraws what cannot be true. Returns how many operators that was.
  std::uint64_t finish() {
    std::uint64_t impossible = 0;
    const std::size_t first = store_.samples.size() - tallies_.size();
    for (std::size_t index = 0; index < tallies_.size(); ++index) {
      const Tally& tally = tallies_[index];
      auto& sides = store_.sides[tally.op];
      CounterSample& sample = store_.samples[first + index];
      const double duration_us = to_us(profile_.ops[tally.op].duration);
      const double cube_cycles = device_.core_mhz * device_.cube_cores * duration_us;
      sample.cube_use = cube_cycles == 0 ? 0 : 100 * sample.cycles / cube_cycles;
      const bool is_impossible =
          tally.has_overflowed || longest_time(sample, tally.core) > kMostTimesTheDuration * duration_us;
      // Blocks without their task's own record are half a measurement.
      const bool is_partial = tally.is_from_blocks && std::ranges::count(sides, kNone) > 0;
      if (is_impossible && std::ranges::count(sides, kNone) < 2) ++impossible;
      if (is_impossible || is_partial) sides.fill(kNone);
    }
    return impossible;
  }

 private:
  struct Tally {
    std::uint32_t op = 0;
    std::uint32_t records = 0;
    CoreKind core = CoreKind::cube;
    bool is_from_blocks = false;
    bool has_overflowed = false;
  };

  std::uint32_t find_op(const CounterRecord& record) {
    if (!record.end) return finder_.next_run(record.id);
    const std::uint32_t op = finder_.running_at(record.id, record.context, *record.end);
    // Only on the 910B are a record's times known to lie inside its task's.
    return op == kNone && chip_.counters != CounterFamily::ascend910b
               ? finder_.nearest(record.id, *record.end)
               : op;
  }

  double mhz_at(std::optional<Nanos> time) const {
    const auto after = time ? std::ranges::upper_bound(frequencies_, *time, {}, &FrequencySample::time)
                            : frequencies_.begin();
    return after == frequencies_.begin() ? device_.core_mhz : after[-1].mhz;
  }

  std::uint32_t cores(CoreKind core) const {
    return core == CoreKind::cube ? device_.cube_cores : device_.vector_cores;
  }

  // The mean time of a block, times the rounds that the cores need to run them all.
  double time_of(double cycles, std::uint64_t blocks, CoreKind core, double mhz) const {
    if (blocks == 0 || cores(core) == 0 || mhz == 0) return 0;
    const std::uint64_t rounds = (blocks + cores(core) - 1) / cores(core);
    return cycles / mhz / static_cast<double>(blocks) * static_cast<double>(rounds);
  }

  double longest_time(const CounterSample& sample, CoreKind core) const {
    // Without a block count, the time is at least that of all cores working.
    double longest =
        sample.time_us != 0 ? sample.time_us : time_of(sample.cycles, cores(core), core, device_.core_mhz);
    for (const BoundMetric& pipe : pipe_times_[chip_.has_two_sides() ? static_cast<std::size_t>(core) : 0]) {
      longest = std::max(longest, pipe(sample));
    }
    return longest;
  }

  const Chip& chip_;
  const Device& device_;
  const Profile& profile_;
  CounterStore& store_;
  OpFinder finder_;
  std::span<const FrequencySample> frequencies_;
  std::array<std::vector<BoundMetric>, 2> pipe_times_;
  // For the last samples of the store, which are this device's.
  std::vector<Tally> tallies_;
};

}  // namespace

std::vector<std::uint16_t> parse_events(std::string_view list) {
  std::vector<std::uint16_t> events;
  for (const std::string_view text : split(list, ',')) {
    const std::string_view digits = trim(text);
    events.push_back(
        parse_number<std::uint16_t>(digits.substr(digits.starts_with("0x") ? 2 : 0), 16).value_or(0));
  }
  return events;
}

CounterPlan plan_of(const Side& device, CoreKind core) {
  const bool is_cube = core == CoreKind::cube;
  CounterPlan plan{
      parse_events(device.sample[is_cube ? "ai_core_profiling_events" : "aiv_profiling_events"].text())};
  plan.metrics = metrics_of(*device.chip, core,
                            device.sample[is_cube ? "ai_core_metrics" : "aiv_metrics"].text(), plan.events);
  return plan;
}

bool is_sample_based(const Side& device) {
  return device.sample["ai_core_profiling_mode"].text() == "sample-based";
}

void add_counters(const Sides& sides, IdPacking packing, Profile& profile) {
  if (profile.ops.empty()) return;
  const Side& first = sides.devices.front();
  if (is_sample_based(first)) return;
  const std::array plans = {plan_of(first, CoreKind::cube), plan_of(first, CoreKind::vector)};
  if (plans[0].events.empty() && plans[1].events.empty()) return;

  const auto store = std::make_shared<CounterStore>();
  reserve_large(store->samples, 2 * profile.ops.size());
  store->sides.resize(profile.ops.size(), {kNone, kNone});
  for (std::size_t index = 0; index < sides.devices.size(); ++index) {
    const Side& side = sides.devices[index];
    Collector collector(side, profile.devices[index], plans, profile, *store);
    for_each_counter_record(side, packing, profile.losses,
                            [&](const CounterRecord& record) { collector.add(record); });
    profile.losses.add({"impossible_counters",
                        collector.finish(),
                        "operator",
                        side.file_of(counter_series(*side.chip)),
                        {},
                        "the counters overflowed, or claim more than twice the time that the task took",
                        "those operators' counter cells, which are N/A"});
  }
  if (store->samples.empty()) return;
  profile.counters = counter_columns(store, *first.chip, plans, profile.devices.front());
  profile.unlisted_counters = unlisted_columns(store, plans, profile.devices.front());
}

}  // namespace npuscope::profile::capture
