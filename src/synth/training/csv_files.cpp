#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/hash_map.h"
#include "synth/training/rank_files.h"

namespace npuscope::synth {

namespace {

constexpr std::size_t kFlushBytes = 1 << 20;
constexpr int kCubeCores = 20;
constexpr int kMainStream = 2;
constexpr int kStrayStream = 3;
constexpr std::size_t kTaskIds = 65536;
constexpr double kMegabyte = 1 << 20;
constexpr double kRuntimeMegabytes = 1600;
// The host launches a kernel, and allocates its output, this long before it starts.
constexpr Nanos kHostLead = 300'000;

constexpr std::string_view kLevel0Header =
    "Device_id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Dim\n";
constexpr std::string_view kLevel1Header =
    "Device_id,Model ID,Task ID,Stream ID,Name,Type,OP State,Accelerator Core,Start Time(us),Duration(us),"
    "Wait Time(us),Block Dim,Mix Block Dim,HF32 Eligible,Input Shapes,Input Data Types,Input Formats,"
    "Output Shapes,Output Data Types,Output Formats,Context ID,aicore_time(us),aic_total_cycles,"
    "aic_mac_time(us),aic_mac_ratio,aic_scalar_time(us),aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,"
    "aic_mte2_time(us),aic_mte2_ratio,aic_fixpipe_time(us),aic_fixpipe_ratio,aic_icache_miss_rate,"
    "aiv_time(us),aiv_total_cycles,aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,"
    "aiv_mte2_time(us),aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,aiv_icache_miss_rate,"
    "cube_utilization(%)\n";
constexpr std::size_t kColumnsAfterBlocks = 34;

std::string microseconds(Nanos time) {
  return fmt::format(FMT_COMPILE("{}.{:03}"), time / 1000, time % 1000);
}

void flush(std::string& text, const Sink& sink, std::size_t at_least = 0) {
  if (text.size() < at_least) return;
  sink(text);
  text.clear();
}

std::string repeated(std::string_view item, std::size_t count, char separator) {
  std::string text(item);
  while (--count > 0) (text += separator) += item;
  return text;
}

std::string tensor_cells(const std::string& shapes) {
  const std::size_t count = std::ranges::count(shapes, ';') + 1;
  return fmt::format(R"("""{}""",{},{})", shapes, repeated("DT_BF16", count, ';'),
                     repeated("ND", count, ';'));
}

// A core's time and cycles, each pipe's time and share, and its rate of instruction misses.
std::string pipe_cells(double us, std::initializer_list<double> shares) {
  constexpr double kCyclesPerMicrosecond = 1650 * kCubeCores;
  std::string cells = fmt::format("{:.3f},{:.0f}", us, us * kCyclesPerMicrosecond);
  for (const double share : shares) cells += fmt::format(",{:.3f},{}", us * share, us > 0 ? share : 0);
  return cells + (us > 0 ? ",0.002" : ",0.0");
}

// The cells before a kernel's times, and those after them.
std::pair<std::string, std::string> constant_cells(const TrainingJob& job, const Kernel& kernel) {
  const bool is_cube = kernel.core == "AI_CORE";
  const bool is_exchange = kernel.exchange != Exchange::none;
  const std::string_view core = kernel.type == job.ai_cpu_type ? "AI_CPU" : kernel.core;
  const std::string_view interface =
      kernel.allocator == "aten::embedding" ? "Embedding" : std::string_view(kernel.type);
  const std::string name = is_exchange ? "" : fmt::format("aclnn{0}_{1}AiCore_{1}", interface, kernel.type);
  const int blocks = is_exchange ? 0 : is_cube ? kCubeCores : 2 * kCubeCores;
  if (job.level == 0) return {fmt::format("{},N/A,{}", name, core), fmt::format("{}", blocks)};
  if (is_exchange) {
    return {fmt::format(",hcom_{}_,N/A,{}", kernel.type, core),
            "0," + repeated("N/A", kColumnsAfterBlocks, ',')};
  }
  const double busy = core == "AI_CPU" ? 0 : 0.9 * to_us(kernel.duration);
  return {fmt::format("{},{},dynamic,{}", name, kernel.type, core),
          fmt::format("{},0,NO,{},{},N/A,{},{},{}", blocks, tensor_cells(kernel.input_shapes),
                      tensor_cells(kernel.output_shape),
                      pipe_cells(is_cube ? busy : 0, {0.88, 0.31, 0.62, 0.74, 0.12}),
                      pipe_cells(is_cube ? 0 : busy, {0.35, 0.08, 0.82, 0.41}), is_cube ? 90 : 0)};
}

// Calls `visit(row, total)` for each kernel that allocates, with the bytes that are then allocated.
template <class Visit>
void for_each_allocation(const RankRun& rank, Visit visit) {
  const std::int64_t parameters = rank.program.model->parameters;
  std::int64_t held =
      rank.job.is_forward_only ? 2 * parameters : 6 * parameters + 12 * parameters / rank.job.dp;
  for (std::size_t row = 0; row < rank.runs.size(); ++row) {
    const Kernel& kernel = rank.kernel(row);
    if (!kernel.allocator.empty()) visit(row, static_cast<double>(held + kernel.bytes) / kMegabyte);
    held += kernel.retained;
  }
}

double peak_megabytes(const RankRun& rank) {
  double peak = 0;
  for_each_allocation(rank, [&](std::size_t, double total) { peak = std::max(peak, total); });
  return peak;
}

}  // namespace

void write_kernel_details(const RankRun& rank, const Sink& sink) {
  const TrainingJob& job = rank.job;
  std::string text = job.marks_steps ? "Step Id," : "";
  text += job.level == 0 ? kLevel0Header : kLevel1Header;
  const auto out = std::back_inserter(text);
  HashMap<const Kernel*, std::pair<std::string, std::string>> cells;
  OperatorNames names;
  for (std::size_t row = 0; row < rank.runs.size(); ++row) {
    const Kernel& kernel = rank.kernel(row);
    const KernelRun& run = rank.runs[row];
    if (!cells.contains(&kernel)) cells.emplace(&kernel, constant_cells(job, kernel));
    const auto& [before, after] = cells.at(&kernel);
    if (job.marks_steps) fmt::format_to(out, FMT_COMPILE("{},"), rank.step(row));
    fmt::format_to(out, FMT_COMPILE("{},"), rank.rank % kDevicesPerNode);
    if (kernel.exchange != Exchange::none) {
      (text += job.level > 0 ? "4294967295,N/A,N/A," : "") += names.next(rank, kernel);
    } else if (job.level > 0) {
      fmt::format_to(out, FMT_COMPILE("4294967295,{},{},"), row % kTaskIds,
                     kernel.is_stray ? kStrayStream : kMainStream);
    }
    const Nanos wait = row == 0 ? 0 : run.start - rank.runs[row - 1].start - rank.runs[row - 1].duration;
    fmt::format_to(out, FMT_COMPILE("{},{}\t,{},{},{}\n"), before, microseconds(run.start),
                   microseconds(run.duration), microseconds(wait), after);
    flush(text, sink, kFlushBytes);
  }
  flush(text, sink);
}

void write_step_times(const RankRun& rank, const Sink& sink) {
  std::string text =
      "Device_id,Step,Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
      "Communication(Not Overlapped and Exclude Receive),Preparing\n";
  const std::size_t step_rows = rank.job.marks_steps ? rank.program.kernels.size() : rank.runs.size();
  for (std::size_t first = 0; first < rank.runs.size(); first += step_rows) {
    Nanos computing = 0;
    Nanos communication = 0;
    Nanos receiving = 0;
    for (std::size_t row = first; row < first + step_rows; ++row) {
      const Exchange exchange = rank.kernel(row).exchange;
      (exchange == Exchange::none ? computing : communication) += rank.runs[row].duration;
      if (exchange == Exchange::receive) receiving += rank.runs[row].duration;
    }
    const KernelRun& last = rank.runs[first + step_rows - 1];
    const Nanos span = last.start + last.duration - rank.runs[first].start;
    text +=
        fmt::format("{0},{1},{2},{3},0.0,{3},{4},{5},{6},{7},{8}\n", rank.rank % kDevicesPerNode,
                    rank.job.marks_steps ? fmt::to_string(rank.step(first)) : "", to_us(computing),
                    to_us(communication), to_us(span - computing - communication), to_us(span - receiving),
                    to_us(receiving), to_us(communication - receiving), to_us(kHostLead));
  }
  sink(text);
}

void write_operator_memory(const RankRun& rank, const Sink& sink) {
  std::string text =
      "Name,Size(KB),Allocation Time(us),Release Time(us),Duration(us),Allocation Total Allocated(MB),"
      "Allocation Total Reserved(MB),Release Total Allocated(MB),Release Total Reserved(MB),Device Type\n";
  const double reserved = peak_megabytes(rank);
  for_each_allocation(rank, [&](std::size_t row, double total) {
    const Kernel& kernel = rank.kernel(row);
    const Nanos time = rank.runs[row].start - kHostLead;
    const std::size_t last_user =
        kernel.retained > 0 ? rank.step(row) * rank.program.kernels.size() - 1 : row;
    const Nanos release = rank.runs[last_user].start + rank.runs[last_user].duration - kHostLead;
    const double size = static_cast<double>(kernel.bytes) / kMegabyte;
    text += fmt::format("{},{},{}\t,{}\t,{},{},{},{},{},NPU:{}\n", kernel.allocator, size * 1024,
                        microseconds(time), microseconds(release), microseconds(release - time), total,
                        reserved, total - size, reserved, rank.rank % kDevicesPerNode);
    flush(text, sink, kFlushBytes);
  });
  flush(text, sink);
}

void write_memory_record(const RankRun& rank, const Sink& sink) {
  const double reserved = peak_megabytes(rank);
  const std::int64_t device = rank.rank % kDevicesPerNode;
  std::string text = fmt::format(
      "Component,Timestamp(us),Total Allocated(MB),Total Reserved(MB),Device Type\nAPP,{}\t,,{},NPU:{}\n",
      microseconds(rank.runs.front().start), reserved + kRuntimeMegabytes, device);
  for_each_allocation(rank, [&](std::size_t row, double total) {
    text += fmt::format("PTA,{}\t,{},{},NPU:{}\n", microseconds(rank.runs[row].start - kHostLead), total,
                        reserved, device);
    flush(text, sink, kFlushBytes);
  });
  flush(text, sink);
}

}  // namespace npuscope::synth
