#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "synth/training/rank_files.h"

namespace npuscope::synth {

namespace {

// An operator, or a sum of them.
struct Moved {
  std::string name;
  const Kernel* kernel = nullptr;
  std::int64_t peer = 0;
  Nanos start = 0;
  Nanos elapsed = 0;
  Nanos wait = 0;
  double megabytes = 0;

  double transit_ms() const { return to_ms(elapsed - wait); }
  double bandwidth() const { return megabytes / transit_ms(); }
  void add(const Moved& other) {
    elapsed += other.elapsed;
    wait += other.wait;
    megabytes += other.megabytes;
  }
};

using Section = std::vector<Moved>;

std::string_view transport_of(const RankRun& rank, const Moved& op) {
  return rank.rank / kDevicesPerNode == op.peer / kDevicesPerNode ? "HCCS" : "RDMA";
}

std::string joined(const std::vector<std::string>& members) {
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

// Both files nest steps, then point-to-point and collective operators.
void write_sections(const RankRun& rank, const Sink& sink,
                    std::string (*section_json)(const RankRun&, const Section&)) {
  std::map<std::size_t, std::array<Section, 2>> steps;
  OperatorNames names;
  for (std::size_t row = 0; row < rank.runs.size(); ++row) {
    const Kernel& kernel = rank.kernel(row);
    if (kernel.exchange == Exchange::none) continue;
    const KernelRun& run = rank.runs[row];
    steps[rank.job.marks_steps ? rank.step(row) : 0][kernel.exchange == Exchange::collective].push_back(
        {names.next(rank, kernel), &kernel, peer_of(rank.job, rank.rank, kernel), run.start, run.duration,
         run.wait, static_cast<double>(kernel.bytes) / 1e6});
  }
  std::vector<std::string> members;
  members.reserve(steps.size());
  for (const auto& [step, sections] : steps) {
    members.push_back(fmt::format(R"("step{}": {{"p2p": {}, "collective": {}}})",
                                  step > 0 ? fmt::to_string(step) : "", section_json(rank, sections[0]),
                                  section_json(rank, sections[1])));
  }
  sink(joined(members));
}

std::string operator_json(const Moved& op, const Moved& inside_node, const Moved& between_nodes) {
  std::vector<std::string> transports;
  for (const std::string_view name : {"RDMA", "HCCS", "PCIE", "SDMA", "SIO"}) {
    const Moved moved = name == "RDMA"                     ? between_nodes
                        : name == "HCCS" || name == "SDMA" ? inside_node
                                                           : Moved();
    const bool is_used = moved.megabytes > 0;
    transports.push_back(fmt::format(
        R"x("{}": {{"Transit Size(MB)": {}, "Transit Time(ms)": {}, "Bandwidth(GB/s)": {:.4f}, )x"
        R"("Large Packet Ratio": 0, "Size Distribution": {{{}}}}})",
        name, moved.megabytes, moved.transit_ms(), is_used ? moved.bandwidth() : 0,
        is_used && name != "SDMA" ? fmt::format(R"("{}": [1, {}])", moved.megabytes, moved.transit_ms())
                                  : ""));
  }
  const std::string start =
      op.start > 0 ? fmt::format(R"x("Start Timestamp(us)": {}.{:03}, )x", op.start / 1000, op.start % 1000)
                   : "";
  return fmt::format(
      R"x({{"Communication Time Info": {{{0}"Elapse Time(ms)": {1}, "Transit Time(ms)": {2}, )x"
      R"x("Wait Time(ms)": {3}, "Synchronization Time(ms)": {3}, "Idle Time(ms)": 0, )x"
      R"("Wait Time Ratio": {4:.4f}, "Synchronization Time Ratio": {4:.4f}}}, )"
      R"("Communication Bandwidth Info": {5}}})",
      start, to_ms(op.elapsed), op.transit_ms(), to_ms(op.wait), to_ms(op.wait) / to_ms(op.elapsed),
      joined(transports));
}

std::string operators_json(const RankRun& rank, const Section& section) {
  std::vector<std::string> members;
  Moved total;
  std::array<Moved, 2> by_transport;
  for (const Moved& op : section) {
    const bool is_remote = transport_of(rank, op) == "RDMA";
    members.push_back(fmt::format(R"("{}@{}": {})", op.name, rank.group(*op.kernel).hash,
                                  operator_json(op, is_remote ? Moved() : op, is_remote ? op : Moved())));
    total.add(op);
    by_transport[is_remote].add(op);
  }
  if (!section.empty())
    members.push_back(R"("Total Op Info": )" + operator_json(total, by_transport[0], by_transport[1]));
  return joined(members);
}

std::string link_json(const RankRun& rank, const Moved& op) {
  const std::vector<std::int64_t>& ranks = rank.group(*op.kernel).ranks;
  auto source = std::ranges::find(ranks, rank.rank) - ranks.begin();
  auto target = std::ranges::find(ranks, op.peer) - ranks.begin();
  if (op.kernel->exchange == Exchange::receive) std::swap(source, target);
  return fmt::format(
      R"x("{}-{}": {{"Transport Type": "{}", "Transit Size(MB)": {}, "Transit Time(ms)": {}, )x"
      R"x("Bandwidth(GB/s)": {:.4f}, "Op Name": "{}"}})x",
      source, target, transport_of(rank, op), op.megabytes, op.transit_ms(), op.bandwidth(), op.name);
}

std::string links_json(const RankRun& rank, const Section& section) {
  std::map<std::tuple<std::string, std::uint64_t, std::int64_t>, Section> by_link;
  for (const Moved& op : section)
    by_link[{to_lower(op.kernel->type), rank.group(*op.kernel).hash, op.peer}].push_back(op);
  std::map<std::string, std::vector<std::string>> entries;
  for (auto& [key, ops] : by_link) {
    std::ranges::stable_sort(ops, std::greater(), &Moved::bandwidth);
    Moved total{.kernel = ops[0].kernel, .peer = ops[0].peer};
    for (const Moved& op : ops) total.add(op);
    for (const auto& [pick, op] : {std::pair("top1", ops.front()),
                                   {"middle", ops[ops.size() / 2]},
                                   {"bottom1", ops.back()},
                                   {"total", total}}) {
      entries[fmt::format("{}-{}@{}", std::get<0>(key), pick, std::get<1>(key))].push_back(
          link_json(rank, op));
    }
  }
  std::vector<std::string> members;
  members.reserve(entries.size());
  for (const auto& [name, links] : entries)
    members.push_back(fmt::format(R"("{}": {})", name, joined(links)));
  return joined(members);
}

}  // namespace

std::string OperatorNames::next(const RankRun& rank, const Kernel& kernel) {
  return fmt::format("hcom_{}__{:03}_{}_1", kernel.type, rank.group(kernel).hash % 1000,
                     counts_[static_cast<std::size_t>(kernel.group)]++);
}

void write_communication(const RankRun& rank, const Sink& sink) {
  write_sections(rank, sink, operators_json);
}

void write_communication_matrix(const RankRun& rank, const Sink& sink) {
  write_sections(rank, sink, links_json);
}

}  // namespace npuscope::synth
