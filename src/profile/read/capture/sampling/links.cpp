#include <algorithm>
#include <array>
#include <map>

#include "base/byte_units.h"
#include "base/text.h"
#include "profile/read/capture/sampling/sample_table.h"
#include "profile/read/capture/sampling/sampling.h"

namespace npuscope::profile::capture {

namespace {

using std::uint32_t;
using std::uint64_t;

double mb_a_second(double bytes, Nanos interval) { return bytes / kMebibyte / (to_us(interval) / 1e6); }

// A line "<monotonic ns>: <number> <number> ...".
struct NumberLine {
  Nanos time = 0;
  std::vector<double> values;
};

// Sorted by time. A heading line is skipped.
std::vector<NumberLine> read_number_lines(const Sampling& sampling, const Side& device,
                                          std::string_view series, std::string_view table,
                                          std::size_t fewest_values) {
  std::vector<NumberLine> lines;
  sampling.read_lines(device, series, table, [&](std::string_view line) {
    if (line.front() < '0' || line.front() > '9') return true;
    const std::vector<std::string_view> words = words_of(line);
    const auto stamp = parse_number<uint64_t>(words[0].substr(0, words[0].find_first_of(":.")));
    const auto time = stamp ? device.monotonic_clock.checked_time(*stamp) : std::nullopt;
    NumberLine parsed{time.value_or(0)};
    for (const std::string_view word : std::span(words).subspan(1)) {
      const auto value = parse_number<double>(word);
      if (!value || !(std::abs(*value) < 0x1p63)) break;
      parsed.values.push_back(*value);
    }
    if (!time || parsed.values.size() < fewest_values) return false;
    lines.push_back(std::move(parsed));
    return true;
  });
  std::ranges::stable_sort(lines, {}, &NumberLine::time);
  return lines;
}

void read_network(const Sampling& sampling, const std::string& kind) {
  constexpr std::size_t kValues = 13;
  std::vector<ColumnInfo> columns = {{"Timestamp(us)", "When"},
                                     {"funcId", "The port"},
                                     measure("Bandwidth(MB/s)", "What the port can carry", "MB/s")};
  for (const std::string way : {"Rx", "Tx"}) {
    columns.push_back(measure(way + "(packets/s)", "The rate of packets", "1/s"));
    columns.push_back(measure(way + "(MB/s)", "The rate of data", "MiB/s"));
    for (const char* count : {" Packets", " Bytes", " Errors", " Dropped"})
      columns.push_back({way + count, "As the driver counts them"});
  }
  SampleTable table(kind + "_samples", "Samples of a network port's traffic", std::move(columns));
  for (const Side& device : sampling.sides.devices) {
    for (const NumberLine& line :
         read_number_lines(sampling, device, kind + ".data", kind + "_samples", kValues)) {
      const auto whole = [&](std::size_t index) {
        return Cell(static_cast<std::int64_t>(index < line.values.size() ? line.values[index] : 0));
      };
      std::vector<Cell> cells = {Timestamp{line.time}, whole(kValues), line.values[0]};
      for (const std::size_t way : {1, 7}) {
        cells.insert(cells.end(), {line.values[way], line.values[way + 1] / kMebibyte, whole(way + 2),
                                   whole(way + 3), whole(way + 4), whole(way + 5)});
      }
      table.add_cells(device.device, cells);
    }
  }
  table.finish(sampling.profile.side_tables);
}

}  // namespace

void read_hbm(const Sampling& sampling) {
  constexpr double kBytesACount = 32;
  SampleTable table("hbm_samples", "Samples of each HBM stack's traffic",
                    {{"Timestamp(us)", "When"},
                     {"Channel", "The stack, and read or write"},
                     measure("Bandwidth(MB/s)", "Since its last sample", "MiB/s")});
  for (const Side& device : sampling.sides.devices) {
    std::map<std::pair<uint32_t, uint32_t>, Nanos> last_times;
    const auto add = [&](std::optional<Nanos> time, uint64_t count, uint32_t is_write, uint32_t stack) {
      if (!time || is_write > 1) return false;
      const Nanos previous =
          std::exchange(last_times.try_emplace({stack, is_write}, *time).first->second, *time);
      table.add(device.device, Timestamp{*time},
                "HBM " + std::to_string(stack) + (is_write == 1 ? " write" : " read"),
                *time > previous
                    ? std::optional(mb_a_second(kBytesACount * static_cast<double>(count), *time - previous))
                    : std::nullopt);
      return true;
    };
    if (device.has_second_sample_format()) {
      const Clock wall_clock(device.collection_begin, device.collection_begin, 1000);
      sampling.read<32>(device, "hbm.data", kUnmarkedFraming<32>, "hbm_samples", [&](Record<32> record) {
        return add(wall_clock.checked_time(record.get<uint64_t, 24>()), record.get<uint64_t, 16>(),
                   record.get<uint32_t, 8>(), record.get<uint32_t, 12>());
      });
    } else {
      sampling.read<24>(device, "hbm.data", kUnmarkedFraming<24>, "hbm_samples", [&](Record<24> record) {
        return add(device.sampling_clock.checked_time(record.get<uint64_t, 0>()), record.get<uint64_t, 8>(),
                   record.get<uint32_t, 16>(), record.get<uint32_t, 20>());
      });
    }
  }
  table.finish(sampling.profile.side_tables);
}

void read_hccs(const Sampling& sampling) {
  SampleTable table("hccs_samples", "Samples of the traffic between chips",
                    {{"Timestamp(us)", "When"},
                     measure("Tx(MB/s)", "Sent since the last sample", "MiB/s"),
                     measure("Rx(MB/s)", "Received", "MiB/s")});
  for (const Side& device : sampling.sides.devices) {
    const std::vector<NumberLine> lines = read_number_lines(sampling, device, "hccs.data", "hccs_samples", 2);
    for (std::size_t index = 1; index < lines.size(); ++index) {
      const Nanos interval = lines[index].time - lines[index - 1].time;
      // The totals fall when a counter restarts.
      const auto rate = [&](std::size_t way) {
        const double bytes = lines[index].values[way] - lines[index - 1].values[way];
        return bytes >= 0 && interval > 0 ? std::optional(mb_a_second(bytes, interval)) : std::nullopt;
      };
      table.add(device.device, Timestamp{lines[index].time}, rate(0), rate(1));
    }
  }
  table.finish(sampling.profile.side_tables);
}

void read_pcie(const Sampling& sampling) {
  // Posted, non-posted and completion packets.
  constexpr std::array<std::string_view, 7> kMeasures = {"Tx_p", "Tx_np", "Tx_cpl", "Tx_latency",
                                                         "Rx_p", "Rx_np", "Rx_cpl"};
  constexpr std::size_t kLatency = 3;
  std::vector<ColumnInfo> columns = {{"Timestamp(us)", "When"}};
  for (const std::string_view name : kMeasures) {
    const bool is_latency = name == kMeasures[kLatency];
    for (const char* statistic : {"_min", "_max", "_avg"}) {
      columns.push_back(measure(std::string(name) + statistic + (is_latency ? "(us)" : "(MB/s)"),
                                "As the driver reports it", is_latency ? "us" : "MiB/s"));
    }
  }
  SampleTable table("pcie_samples", "Samples of the PCIe link's traffic, by kind of packet",
                    std::move(columns));
  for (const Side& device : sampling.sides.devices) {
    sampling.read<96>(device, "pcie.data", kUnmarkedFraming<96>, "pcie_samples", [&](Record<96> record) {
      const auto time = device.monotonic_clock.checked_time(record.get<uint64_t, 0>());
      if (!time) return false;
      const auto measures = record.get<std::array<std::array<uint32_t, 3>, kMeasures.size()>, 12>();
      std::vector<Cell> cells = {Timestamp{*time}};
      for (const auto& values : measures) {
        // Nanoseconds, or bytes a microsecond. With no packet yet, the minimum is above the maximum.
        const double scale = &values == &measures[kLatency] ? 1e-3 : 1e6 / kMebibyte;
        for (const uint32_t value : values)
          cells.push_back(values[0] <= values[1] ? Cell(value * scale) : Cell());
      }
      table.add_cells(device.device, cells);
      return true;
    });
  }
  table.finish(sampling.profile.side_tables);
}

void read_networks(const Sampling& sampling) {
  read_network(sampling, "nic");
  read_network(sampling, "roce");
}

}  // namespace npuscope::profile::capture
