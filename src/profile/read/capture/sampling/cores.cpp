#include <algorithm>
#include <map>

#include "profile/read/capture/counters.h"
#include "profile/read/capture/op_finder.h"
#include "profile/read/capture/sampling/sample_table.h"
#include "profile/read/capture/sampling/sampling.h"

namespace npuscope::profile::capture {

namespace {

using std::uint16_t;
using std::uint64_t;
using std::uint8_t;

struct CacheEvents {
  std::vector<EventWeight> requests;
  // Empty where the vendor holds the count to be unreliable.
  std::vector<EventWeight> hits;
  std::vector<EventWeight> victims;
};

CacheEvents cache_events(CounterFamily family) {
  if (family == CounterFamily::ascend910a) return {{{0x59}}, {{0x5b}}, {{0x5c}}};
  if (family == CounterFamily::ascend310p) return {{{0x78}, {0x79}}, {{0x6a}}, {{0x71}}};
  if (family == CounterFamily::ascend950) return {{{0x00}}, {}, {{0x74}, {0x75}}};
  return {{{0xfb}, {0xfc}}, {}, {{0x9c}}};
}

// The samples of one kind of core, on every device.
class CoreSamples {
 public:
  CoreSamples(std::string name, std::string_view kind, const CounterPlan& plan, double core_mhz)
      : table_(std::move(name), "Samples of each core's counters", columns_of(plan, core_mhz)),
        kind_(kind),
        core_mhz_(core_mhz) {}

  void add(std::uint32_t device, unsigned core, Nanos time, const CounterSample& sample) {
    History& history = cores_.try_emplace({device, core}, History{.last_time = time}).first->second;
    const double possible_cycles = core_mhz_ * to_us(time - std::exchange(history.last_time, time));
    history.total.cycles += sample.cycles;
    std::ranges::transform(history.total.counts, sample.counts, history.total.counts.begin(), std::plus());
    std::vector<Cell> cells = {
        Timestamp{time}, std::int64_t{core},
        kind_,           sample.cycles,
        core_mhz_,       possible_cycles > 0 ? Cell(100 * sample.cycles / possible_cycles) : Cell()};
    for (const auto& [name, metric] : metrics_) cells.emplace_back(metric(sample));
    table_.add_cells(device, cells);
  }

  void finish(Profile& profile, SampleTable& totals) {
    table_.finish(profile.side_tables);
    for (const auto& [core, history] : cores_) {
      totals.add(core.first, core.second, kind_, "total_time", 1e3 * history.total.cycles / core_mhz_);
      for (const auto& [name, metric] : metrics_) {
        const std::size_t unit = name.find("(GB/s)");
        const double scale = unit == std::string::npos ? 1 : 1 << 30;
        totals.add(core.first, core.second, kind_, name.substr(0, unit), scale * metric(history.total));
      }
    }
  }

 private:
  struct History {
    Nanos last_time = 0;
    CounterSample total;
  };

  std::vector<ColumnInfo> columns_of(const CounterPlan& plan, double core_mhz) {
    std::vector<ColumnInfo> columns = {
        {"Timestamp(us)", "When"},
        {"Core ID", "The core"},
        {"Core Type", "AIC for a cube core, AIV for a vector core"},
        {"Cycles", "The cycles in which it ran tasks since its last sample", "cycles", 0},
        {"Frequency(MHz)", "Its nominal frequency", "MHz"},
        measure("Utilization(%)", "The share of the time since its last sample that it ran tasks", "%")};
    for (const Metric& metric : plan.metrics) {
      const BoundMetric bound(metric, plan.events, core_mhz);
      if (!bound.is_recorded() || metric.formula == Formula::time || metric.formula == Formula::absent)
        continue;
      metrics_.emplace_back(metric.name, bound);
      columns.push_back(measure(metric.name, "As the counter column of op_summary, over this sample", ""));
    }
    return columns;
  }

  std::vector<std::pair<std::string, BoundMetric>> metrics_;
  SampleTable table_;
  std::string_view kind_;
  double core_mhz_;
  std::map<std::pair<std::uint32_t, unsigned>, History> cores_;
};

// After the counts come the cycles, the time and the core.
template <std::size_t Counts, class Add>
void read_samples(const Sampling& sampling, const Side& device, std::string_view series, const Clock& clock,
                  Add add) {
  constexpr std::size_t kAfter = 8 + 8 * Counts;
  constexpr std::size_t kSize = kAfter + 24;
  sampling.read<kSize>(
      device, series, kUnmarkedFraming<kSize>, "the cores' utilization", [&](Record<kSize> record) {
        // The driver pads its buffers with blank records.
        if (record.template get<uint8_t, 0>() == 0) return true;
        const auto time = clock.checked_time(record.template get<uint64_t, kAfter + 8>());
        CounterSample sample{.cycles = static_cast<double>(record.template get<uint64_t, kAfter>())};
        std::ranges::copy(record.template get<std::array<uint64_t, Counts>, 8>(), sample.counts.begin());
        if (time) add(record.template get<uint8_t, kAfter + 17>(), *time, sample);
        return time.has_value();
      });
}

}  // namespace

void read_core_samples(const Sampling& sampling) {
  const Side& any = sampling.sides.any();
  if (!any.device || !is_sample_based(any)) return;
  const double mhz = sampling.profile.devices.front().core_mhz;
  CoreSamples cube("ai_core_samples", "AIC", plan_of(any, CoreKind::cube), mhz);
  CoreSamples vector("ai_vector_core_samples", "AIV", plan_of(any, CoreKind::vector), mhz);
  for (const Side& device : sampling.sides.devices) {
    const Chip& chip = *device.chip;
    const bool is_v6 = chip.log == TaskLog::stars_v6;
    // Where both kinds share a file, the vector cores' ids come after the cube cores'.
    const unsigned last_cube_core = !chip.has_contexts() ? 0xFF : is_v6 ? 35 : chip.has_two_sides() ? 24 : 0;
    const auto add = [&](unsigned core, Nanos time, const CounterSample& sample) {
      (core <= last_cube_core ? cube : vector).add(*device.device, core, time, sample);
    };
    if (is_v6) {
      read_samples<10>(sampling, device, counter_series(chip), device.clock, add);
    } else {
      read_samples<8>(sampling, device, counter_series(chip), device.monotonic_clock, add);
      read_samples<8>(sampling, device, "aiVectorCore.data", device.monotonic_clock,
                      [&](unsigned core, Nanos time, const CounterSample& sample) {
                        vector.add(*device.device, core, time, sample);
                      });
    }
  }
  SampleTable totals("core_metrics", "Each core's counters over all its samples",
                     {{"Core ID", "The core"},
                      {"Core Type", "AIC for a cube core, AIV for a vector core"},
                      {"Metric", "total_time, or a counter of op_summary"},
                      {"Value", "A ratio, nanoseconds, or bytes a second", "", 6}});
  cube.finish(sampling.profile, totals);
  vector.finish(sampling.profile, totals);
  totals.finish(sampling.profile.side_tables);
}

void read_l2_cache(const Sampling& sampling) {
  constexpr std::string_view kSeries = "l2_cache.data";
  Profile& profile = sampling.profile;
  SampleTable table("l2_cache", "Each task's use of the L2 cache",
                    {{"Stream Id", "The stream"},
                     {"Task Id", "The task's id on its stream"},
                     {"Hit Rate", "Hits for each request", "", 6},
                     {"Victim Rate", "Evictions for each request", "", 6},
                     {"Op Name", "Its operator"},
                     {"Timestamp(us)", "When that started"}});
  for (const Side& device : sampling.sides.devices) {
    const auto recorded = parse_events(device.sample["l2CacheTaskProfilingEvents"].text());
    const auto sum_of = [&](std::vector<EventWeight> events) {
      return BoundMetric({"", Formula::amount, std::move(events)}, recorded, 0);
    };
    const CacheEvents events = cache_events(device.chip->counters);
    const BoundMetric requests = sum_of(events.requests);
    const BoundMetric hits = sum_of(events.hits);
    const BoundMetric victims = sum_of(events.victims);
    OpFinder finder(device.bytes(kSeries) > 0 ? std::span<const Op>(profile.ops) : std::span<const Op>(),
                    *device.device, *device.chip);
    sampling.read<72>(device, kSeries, kUnmarkedFraming<72>, "l2_cache", [&](Record<72> record) {
      CounterSample sample;
      std::ranges::copy(record.get<std::array<uint64_t, 8>, 8>(), sample.counts.begin());
      const auto rate = [&](const BoundMetric& part) {
        return part.is_recorded() && requests(sample) > 0 ? std::optional(part(sample) / requests(sample))
                                                          : std::nullopt;
      };
      const TaskId id = sampling.packing.unpack(record.get<std::uint32_t, 2>());
      const std::uint32_t row = finder.next_run(id);
      const Op* op = row == kNone ? nullptr : &profile.ops[row];
      table.add(device.device, op != nullptr ? op->stream : id.stream, id.task, rate(hits), rate(victims),
                profile.strings.get(op != nullptr ? profile.info(*op).name : StringId::none),
                op != nullptr ? std::optional(Timestamp{op->start}) : std::nullopt);
      return true;
    });
  }
  table.finish(profile.side_tables);
}

void list_frequencies(const Sampling& sampling) {
  SampleTable table("frequency", "Each change of the cores' frequency",
                    {{"Timestamp(us)", "When"}, {"Frequency(MHz)", "The new frequency", "MHz"}});
  for (const FrequencySample& sample : sampling.profile.frequencies)
    table.add(sample.device, Timestamp{sample.time}, sample.mhz);
  table.finish(sampling.profile.side_tables);
}

}  // namespace npuscope::profile::capture
