#include "profile/read/capture/metric_sets.h"

#include <fmt/core.h>

#include <algorithm>

namespace npuscope::profile::capture {

namespace {

using enum CounterFamily;
using Events = std::vector<EventWeight>;

// Which kind of core has a column, on chips that count the two apart.
enum class On : std::uint8_t { both, cube, vector };

class Columns {
 public:
  Columns(const Chip& chip, CoreKind core) : chip_(chip), core_(core) {}

  CounterFamily family() const { return chip_.counters; }
  std::vector<Metric> take() { return std::move(metrics_); }

  void add(std::string name, Formula formula, Events events, On on = On::both) {
    const bool is_listed =
        !chip_.has_two_sides() || on == On::both || (on == On::cube) == (core_ == CoreKind::cube);
    metrics_.push_back({std::move(name), formula, std::move(events), is_listed});
  }
  void ratio(const std::string& unit, Events events, On on = On::both) {
    add(unit + "_ratio", Formula::ratio, std::move(events), on);
  }
  void pipe(const std::string& unit, const Events& events, On on = On::both) {
    add(unit + "_time(us)", Formula::time, events, on);
    ratio(unit, events, on);
  }
  // Each event's weight is the bits that one count moves.
  void bandwidth(const std::string& name, Events events, On on = On::both) {
    add(name + "(GB/s)", Formula::bandwidth, std::move(events), on);
  }
  void icache(std::uint16_t misses, std::uint16_t requests) {
    add("icache_miss_rate", Formula::quotient, {{misses}, {requests}});
  }

 private:
  const Chip& chip_;
  CoreKind core_;
  std::vector<Metric> metrics_;
};

void pipe_utilization(Columns& columns) {
  const bool is_950 = columns.family() == ascend950;
  const auto event = [&](std::uint16_t usual, std::uint16_t on_950) {
    return Events{{is_950 ? on_950 : usual}};
  };
  columns.pipe("vec", event(0x8, 0x501), On::vector);
  columns.pipe("mac", event(0xa, 0x301), On::cube);
  columns.pipe("scalar", event(0x9, 0x1));
  columns.pipe("mte1", event(0xb, 0x701), On::cube);
  columns.pipe("mte2", event(0xc, 0x202));
  columns.pipe("mte3", event(0xd, 0x203));
  if (is_950) columns.pipe("fixpipe", {{0x714}}, On::cube);
  is_950 ? columns.icache(0x35, 0x34) : columns.icache(0x55, 0x54);
}

void pipe_utilization_exct(Columns& columns) {
  columns.pipe("mac", columns.family() == ascend310b ? Events{{0x49}, {0x4a}} : Events{{0x416}, {0x417}},
               On::cube);
  columns.pipe("scalar", {{0x9}});
  columns.pipe("mte1", {{0x302}}, On::cube);
  columns.pipe("mte2", {{0xc}});
  columns.pipe("fixpipe", {{0x303}}, On::cube);
  columns.icache(0x55, 0x54);
}

void pipeline_execute_utilization(Columns& columns) {
  columns.pipe("vec_exe", {{0x12c}});
  columns.pipe("mac_exe", {{0x49}, {0x4a}});
  columns.pipe("scalar_exe", {{0x9}});
  columns.pipe("mte1_exe", {{0x302}});
  columns.pipe("mte2_exe", {{0xc}});
  columns.pipe("mte3_exe", {{0xd}});
  columns.pipe("fixpipe_exe", {{0x303}});
}

void arithmetic_utilization(Columns& columns) {
  const bool is_950 = columns.family() == ascend950;
  const std::uint16_t fp16 = is_950 ? 0x323 : 0x49;
  const std::uint16_t int8 = is_950 ? 0x324 : 0x4a;
  columns.ratio("mac_fp16", {{fp16}}, On::cube);
  columns.ratio("mac_int8", {{int8}}, On::cube);
  if (!is_950) {
    columns.ratio("vec_fp32", {{0x4b}}, On::vector);
    columns.ratio("vec_fp16", {{0x4c}, {0x4d}}, On::vector);
    columns.ratio("vec_int32", {{0x4e}}, On::vector);
    columns.ratio("vec_misc", {{0x4f}}, On::vector);
  }
  columns.add("cube_fops", Formula::amount, {{fp16, 8192}, {int8, 16384}}, On::cube);
  if (is_950) return;
  const double fp32_lanes = columns.family() == ascend310 ? 32 : 64;
  const double int32_lanes = columns.family() == ascend310p ? 16 : 64;
  const double misc_lanes = columns.family() == ascend310p ? 16 : 32;
  columns.add("vector_fops", Formula::amount,
              {{0x4c, 128}, {0x4d, 64}, {0x4b, fp32_lanes}, {0x4e, int32_lanes}, {0x4f, misc_lanes}},
              On::vector);
}

void memory(Columns& columns) {
  if (columns.family() == ascend950) {
    columns.bandwidth("ub_read_bw", {{0x56f, 1024}, {0x571, 256}}, On::vector);
    columns.bandwidth("ub_write_bw", {{0x570, 1024}}, On::vector);
    columns.bandwidth("l1_read_bw", {{0x707, 4096}}, On::cube);
    columns.bandwidth("l1_write_bw", {{0x709, 2048}}, On::cube);
    columns.bandwidth("main_mem_read_bw", {{0x400, 64}});
    columns.bandwidth("main_mem_write_bw", {{0x401, 64}});
    return;
  }
  columns.bandwidth("ub_read_bw", {{0x15, 1024}}, On::vector);
  columns.bandwidth("ub_write_bw", {{0x16, 1024}}, On::vector);
  columns.bandwidth("l1_read_bw", {{0x31, 4096}}, On::cube);
  columns.bandwidth("l1_write_bw", {{0x32, 1024}}, On::cube);
  columns.bandwidth("main_mem_read_bw", {{0x12, 64}});
  columns.bandwidth("main_mem_write_bw", {{0x13, 64}});
  columns.bandwidth("l2_read_bw", {{0xf, 2048}});
  columns.bandwidth("l2_write_bw", {{0x10, 2048}});
}

void memory_l0(Columns& columns) {
  if (columns.family() == ascend950) {
    columns.bandwidth("l0a_read_bw", {{0x304, 4096}}, On::cube);
    columns.bandwidth("l0a_write_bw", {{0x703, 4096}}, On::cube);
    columns.bandwidth("l0b_read_bw", {{0x306, 2048}}, On::cube);
    columns.bandwidth("l0b_write_bw", {{0x705, 2048}}, On::cube);
    columns.bandwidth("l0c_read_bw", {{0x712, 2048}}, On::vector);
    columns.bandwidth("l0c_read_bw_cube", {{0x30a, 2048}}, On::cube);
    columns.bandwidth("l0c_write_bw_cube", {{0x308, 2048}}, On::cube);
    return;
  }
  columns.bandwidth("l0a_read_bw", {{0x1b, 4096}}, On::cube);
  columns.bandwidth("l0a_write_bw", {{0x1c, 4096}}, On::cube);
  columns.bandwidth("l0b_read_bw", {{0x21, 4096}}, On::cube);
  columns.bandwidth("l0b_write_bw", {{0x22, 2048}}, On::cube);
  columns.bandwidth("l0c_read_bw", {{0x27, 2048}}, On::vector);
  columns.bandwidth("l0c_write_bw", {{0x29, 2048}}, On::vector);
  columns.bandwidth("l0c_read_bw_cube", {{0x28, 8192}}, On::cube);
  columns.bandwidth("l0c_write_bw_cube", {{0x2a, 8192}}, On::cube);
}

void memory_ub(Columns& columns) {
  if (columns.family() == ascend950) {
    columns.bandwidth("ub_read_bw_mte", {{0x204, 128}}, On::vector);
    columns.bandwidth("ub_write_bw_mte", {{0x206, 128}}, On::vector);
    columns.bandwidth("ub_read_bw_vector", {{0x571, 256}}, On::vector);
    columns.bandwidth("ub_write_bw_vector", {{0x572, 256}}, On::vector);
    columns.bandwidth("ub_read_bw_scalar", {{0x3, 128}});
    columns.bandwidth("ub_write_bw_scalar", {{0x5, 128}});
    columns.bandwidth("fixp2ub_write_bw", {{0x70c, 2048}});
    return;
  }
  const bool is_310b = columns.family() == ascend310b;
  columns.bandwidth("ub_read_bw_vector", is_310b ? Events{{0x17f, 256}, {0x180, 256}} : Events{{0x43, 256}},
                    On::vector);
  columns.bandwidth("ub_write_bw_vector", is_310b ? Events{{0x191, 256}} : Events{{0x44, 256}}, On::vector);
  columns.bandwidth("ub_read_bw_scalar", {{0x37, 128}});
  columns.bandwidth("ub_write_bw_scalar", {{0x38, 128}});
}

void resource_conflict_ratio(Columns& columns) {
  if (columns.family() == ascend950) {
    columns.ratio("vec_bank_cflt", {{0x540}, {0x556}}, On::vector);
    columns.add("vec_resc_cflt_ratio", Formula::quotient, {{0x528}, {0x502}}, On::vector);
    return;
  }
  columns.ratio("vec_bankgroup_cflt", {{0x64}}, On::vector);
  columns.ratio("vec_bank_cflt", {{0x65}}, On::vector);
  columns.ratio("vec_resc_cflt", {{0x66}}, On::vector);
}

void l2_cache(Columns& columns) {
  using Counts = std::vector<std::pair<const char*, std::uint16_t>>;
  const Counts counts = columns.family() == ascend950
                            ? Counts{{"read_local_l2_hit", 0x424},    {"read_local_l2_miss", 0x425},
                                     {"read_local_l2_victim", 0x426}, {"write_local_l2_hit", 0x42a},
                                     {"write_local_l2_miss", 0x42b},  {"write_local_l2_victim", 0x42c}}
                            : Counts{{"write_cache_hit", 0x500},   {"write_cache_miss_allocate", 0x502},
                                     {"r0_read_cache_hit", 0x504}, {"r0_read_cache_miss_allocate", 0x506},
                                     {"r1_read_cache_hit", 0x508}, {"r1_read_cache_miss_allocate", 0x50a}};
  for (const auto& [name, event] : counts) columns.add(name, Formula::amount, {{event}});
}

void memory_access(Columns& columns) {
  // A count is 128 bytes, or 256 on the way into L1.
  constexpr double kKb = 1.0 / 8;
  const auto add = [&](const std::string& path, Events events) {
    columns.add(path + "_datas(KB)", Formula::amount, std::move(events));
  };
  add("read_main_memory", {{0x50d, kKb}, {0x50e, kKb}});
  add("write_main_memory", {{0x50c, kKb}});
  add("GM_to_L1", {{0x32, 2 * kKb}, {0x206, -2 * kKb}});
  add("L0C_to_L1", {{0x206, kKb}});
  add("L0C_to_GM", {{0x20c, kKb}, {0x206, -kKb}});
  add("GM_to_UB", {{0x3e, kKb}});
  add("UB_to_GM", {{0x3d, kKb}});
}

constexpr std::pair<std::string_view, void (*)(Columns&)> kSets[] = {
    {"PipeUtilization", pipe_utilization},
    {"PipeUtilizationExct", pipe_utilization_exct},
    {"PipelineExecuteUtilization", pipeline_execute_utilization},
    {"ArithmeticUtilization", arithmetic_utilization},
    {"Memory", memory},
    {"MemoryL0", memory_l0},
    {"MemoryUB", memory_ub},
    {"ResourceConflictRatio", resource_conflict_ratio},
    {"L2Cache", l2_cache},
    {"MemoryAccess", memory_access},
};

bool is_absent_on_310b(std::string_view name) {
  return (name.starts_with("vec_") && !name.starts_with("vec_exe")) || name == "ub_read_bw(GB/s)" ||
         name == "ub_write_bw(GB/s)" || name == "l0c_write_bw(GB/s)" || name == "l2_write_bw(GB/s)";
}

}  // namespace

std::vector<Metric> metrics_of(const Chip& chip, CoreKind core, std::string_view set,
                               const std::vector<std::uint16_t>& events) {
  Columns columns(chip, core);
  const auto* known = std::ranges::find(kSets, set, [](const auto& entry) { return entry.first; });
  if (known != std::end(kSets)) {
    known->second(columns);
  } else {
    // The user's own choice of events, or a set newer than we are.
    for (const std::uint16_t event : events)
      columns.add(fmt::format("r{:x}", event), Formula::amount, {{event}});
  }
  std::vector<Metric> metrics = columns.take();
  for (Metric& metric : metrics) {
    if (chip.counters == ascend310b && is_absent_on_310b(metric.name)) metric.formula = Formula::absent;
  }
  return metrics;
}

}  // namespace npuscope::profile::capture
