#include <algorithm>
#include <map>
#include <numeric>

#include "base/text.h"
#include "profile/read/capture/sampling/sample_table.h"
#include "profile/read/capture/sampling/sampling.h"

// These series are copies of files in /proc, each after a line "TimeStamp:<monotonic ns>".
namespace npuscope::profile::capture {

namespace {

using Words = std::vector<std::string_view>;

struct Snapshot {
  std::optional<std::uint32_t> device;
  Nanos time = 0;
  // Of one process's series.
  std::optional<std::int64_t> pid;
  std::string process_name;
  std::vector<std::string> lines;
};

// Whole-system series are named in `system`; a process's is "<pid>-<suffix>".
std::vector<Snapshot> read_snapshots(const Sampling& sampling, std::initializer_list<std::string_view> system,
                                     std::string_view suffix) {
  std::vector<const Side*> sides;
  if (sampling.sides.host) sides.push_back(&*sampling.sides.host);
  for (const Side& device : sampling.sides.devices) sides.push_back(&device);
  std::vector<Snapshot> snapshots;
  for (const Side* side : sides) {
    for (const Series& series : side->series) {
      const std::string_view name = series.name;
      const auto pid = name.ends_with(suffix)
                           ? parse_number<std::int64_t>(name.substr(0, name.size() - suffix.size()))
                           : std::nullopt;
      if (!pid && std::ranges::count(system, name) == 0) continue;
      bool is_open = false;
      sampling.read_lines(*side, name, "the usage of CPUs and memory", [&](std::string_view line) {
        const std::string_view value = trim(line.substr(line.find(':') + 1));
        if (line.starts_with("TimeStamp:")) {
          const auto stamp = parse_number<std::uint64_t>(value);
          const auto time = stamp ? side->monotonic_clock.checked_time(*stamp) : std::nullopt;
          if (time) snapshots.push_back({side->device, *time, pid});
          is_open = time.has_value();
          return is_open;
        }
        if (is_open && line.starts_with("ProcessName")) snapshots.back().process_name = value;
        if (is_open) snapshots.back().lines.emplace_back(line);
        return true;
      });
    }
  }
  return snapshots;
}

std::vector<double> numbers_of(std::span<const std::string_view> words) {
  std::vector<double> numbers;
  for (const std::string_view word : words)
    numbers.push_back(static_cast<double>(parse_number<std::uint64_t>(word).value_or(0)));
  return numbers;
}

// Turns running totals into the changes since the last snapshot of the same thing.
class Changes {
 public:
  // Empty for a first snapshot.
  std::vector<double> since_last(const Snapshot& snapshot, std::string_view what,
                                 const std::vector<double>& totals) {
    std::vector<double> changes =
        std::exchange(last_[{snapshot.device, snapshot.pid, std::string(what)}], totals);
    if (changes.size() != totals.size()) return {};
    std::ranges::transform(totals, changes, changes.begin(), std::minus());
    return changes;
  }

 private:
  std::map<std::tuple<std::optional<std::uint32_t>, std::optional<std::int64_t>, std::string>,
           std::vector<double>>
      last_;
};

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// A line of /proc/stat: user, nice, system, idle, iowait, irq, softirq and steal ticks.
constexpr std::size_t kTickColumns = 8;

std::vector<double> cpu_ticks(const Words& words) {
  const bool is_cpu_line = words.size() > kTickColumns && words[0].starts_with("cpu");
  return is_cpu_line ? numbers_of(std::span(words).subspan(1, kTickColumns)) : std::vector<double>();
}

void add_process_cpu(const Snapshot& snapshot, Changes& changes, SampleTable& table) {
  // The process's ticks, then the machine's.
  std::vector<double> totals(2);
  for (const std::string_view line : snapshot.lines) {
    if (line.starts_with("cpu ")) totals[1] = sum_of(cpu_ticks(words_of(line)));
    // In /proc/<pid>/stat, the user and system ticks are the 12th and 13th fields after the name.
    const Words fields = words_of(line.substr(line.rfind(')') + 1));
    if (contains(line, ")") && fields.size() > 12)
      totals[0] = sum_of(numbers_of(std::span(fields).subspan(11, 2)));
  }
  const std::vector<double> ticks = changes.since_last(snapshot, "", totals);
  if (!ticks.empty() && ticks[1] > 0) {
    table.add(snapshot.device, Timestamp{snapshot.time}, snapshot.pid, snapshot.process_name,
              100 * ticks[0] / ticks[1]);
  }
}

}  // namespace

void read_cpu_usage(const Sampling& sampling) {
  const auto share = [](const char* name, const char* meaning) { return measure(name, meaning, "%"); };
  SampleTable cpus("cpu_usage_samples", "How each CPU spent the time since its last sample",
                   {{"Timestamp(us)", "When"},
                    {"Cpu", "The CPU; without a number, all"},
                    share("User(%)", "In programs"),
                    share("Sys(%)", "In the kernel"),
                    share("IoWait(%)", "Waiting for storage"),
                    share("Irq(%)", "In interrupts"),
                    share("Soft(%)", "In soft interrupts"),
                    share("Idle(%)", "Idle")});
  SampleTable processes("process_cpu_usage_samples", "Each process's use of the CPUs since its last sample",
                        {{"Timestamp(us)", "When"},
                         {"PID", "The process"},
                         {"Name", "Its name"},
                         share("CPU(%)", "Of all CPUs together")});
  Changes changes;
  for (const Snapshot& snapshot :
       read_snapshots(sampling, {"SystemCpuUsage.data", "host_sys_cpu.data"}, "-CpuUsage.data")) {
    if (snapshot.pid) {
      add_process_cpu(snapshot, changes, processes);
      continue;
    }
    for (const std::string& line : snapshot.lines) {
      const Words words = words_of(line);
      const std::vector<double> ticks = changes.since_last(snapshot, words[0], cpu_ticks(words));
      if (!(sum_of(ticks) > 0)) continue;
      const double percent = 100 / sum_of(ticks);
      cpus.add(snapshot.device, Timestamp{snapshot.time}, words[0], percent * (ticks[0] + ticks[1]),
               percent * ticks[2], percent * ticks[4], percent * ticks[5], percent * ticks[6],
               percent * ticks[3]);
    }
  }
  cpus.finish(sampling.profile.side_tables);
  processes.finish(sampling.profile.side_tables);
}

void read_memory_usage(const Sampling& sampling) {
  const Words keys = {"MemTotal",    "MemFree",      "Buffers",         "Cached",        "Shmem",
                      "CommitLimit", "Committed_AS", "HugePages_Total", "HugePages_Free"};
  std::vector<ColumnInfo> columns = {{"Timestamp(us)", "When"}};
  for (const std::string_view key : keys)
    columns.push_back({std::string(key), "As in /proc/meminfo", key.starts_with("Huge") ? "pages" : "KiB"});
  SampleTable system("sys_mem_samples", "Samples of the operating system's memory", std::move(columns));
  SampleTable processes("process_mem_samples", "Samples of each process's memory",
                        {{"Timestamp(us)", "When"},
                         {"PID", "The process"},
                         {"Name", "Its name"},
                         {"Size(pages)", "Its address space", "pages"},
                         {"Resident(pages)", "In memory", "pages"},
                         {"Shared(pages)", "Shared with others", "pages"}});
  for (const Snapshot& snapshot :
       read_snapshots(sampling, {"Memory.data", "host_sys_mem.data"}, "-Memory.data")) {
    std::vector<Cell> cells(keys.size() + 1);
    cells[0] = Timestamp{snapshot.time};
    for (const std::string& line : snapshot.lines) {
      const Words words = words_of(line);
      const auto number = [&](std::size_t index) {
        return index < words.size() ? parse_number<std::int64_t>(words[index]) : std::nullopt;
      };
      if (snapshot.pid && number(0))
        processes.add(snapshot.device, cells[0], snapshot.pid, snapshot.process_name, number(0), number(1),
                      number(2));
      const auto key = std::ranges::find(keys, words[0].substr(0, words[0].find(':')));
      if (key != keys.end() && number(1)) cells[key - keys.begin() + 1] = *number(1);
    }
    if (!snapshot.pid) system.add_cells(snapshot.device, cells);
  }
  system.finish(sampling.profile.side_tables);
  processes.finish(sampling.profile.side_tables);
}

}  // namespace npuscope::profile::capture
