#include "profile/analysis/transfers.h"

#include <algorithm>
#include <map>
#include <span>

#include "base/text.h"

namespace npuscope::profile {

namespace {

constexpr double kBytesInAMegabyte = 1e6;
// From these sizes on, a packet can fill its link.
constexpr double kLargeRdmaMegabytes = 0.5;
constexpr double kLargeCopyMegabytes = 32;
// An RDMA transfer is over when this many tasks after its payloads are: a notification and its wait, and
// in a collective a barrier as well.
constexpr std::size_t kTasksAfterSend = 2;
constexpr std::size_t kTasksAfterCollective = 4;

using Lane = std::vector<const CollectiveTask*>;

// The tasks of one operator, plane by plane.
class OpTasks {
 public:
  OpTasks(const Profile& profile, CommunicationOp& op) : strings_(profile.strings), op_(op) {}

  void add_lane(const Lane& lane, bool is_main) {
    const std::size_t closing = op_.is_point_to_point ? kTasksAfterSend : kTasksAfterCollective;
    const auto end_of = [](const CollectiveTask* task) { return task->start + task->duration; };
    if (is_main) op_.elapsed_ms = to_ms(end_of(std::ranges::max(lane, {}, end_of)) - lane.front()->start);
    for (std::size_t index = 0; index < lane.size(); ++index) {
      const CollectiveTask& task = *lane[index];
      const std::string_view name = strings_[task.name];
      if (is_payload(task)) {
        double bytes = 0;
        for (; index < lane.size() && is_payload(*lane[index]); ++index)
          bytes += static_cast<double>(lane[index]->bytes);
        if (--index + closing >= lane.size()) continue;
        index += closing;
        const Nanos duration = end_of(lane[index]) - task.start;
        add(task, "RDMA", {bytes / kBytesInAMegabyte, to_ms(duration)}, is_main);
      } else if (strings_[task.transport] == "SDMA" && (name == "Memcpy" || name == "Reduce_Inline")) {
        add(task, transport_of(task),
            {static_cast<double>(task.bytes) / kBytesInAMegabyte, to_ms(task.duration)}, is_main);
      } else if (is_main && name == "Notify_Wait") {
        op_.wait_ms += to_ms(task.duration);
        if (!has_sent_) op_.synchronization_ms += to_ms(task.duration);
      }
    }
  }

  void finish(std::vector<Link>& links) {
    for (Transfer& transfer : op_.transfers) set_large_packet_ratio(transfer);
    for (auto& [ranks, link] : links_) links.push_back(std::move(link));
  }

 private:
  bool is_payload(const CollectiveTask& task) const {
    return strings_[task.rdma_kind] == "RDMA_SEND_PAYLOAD";
  }

  std::string_view transport_of(const CollectiveTask& task) const {
    const std::string_view link = strings_[task.link];
    return link == "ON_CHIP" ? "LOCAL" : link == "HCCS_SW" ? "HCCS" : link;
  }

  void add(const CollectiveTask& task, std::string_view transport, Traffic traffic, bool is_main) {
    if (task.local_rank != kNone) {
      const std::uint32_t target = task.remote_rank == kNone ? task.local_rank : task.remote_rank;
      const Link blank{op_.name,        "",       std::string(transport),
                       op_.group_hash,  op_.step, op_.is_point_to_point,
                       task.local_rank, target};
      links_.try_emplace({task.local_rank, target}, blank).first->second.traffic += traffic;
    }
    if (transport == "LOCAL") return;
    if (is_main) op_.transit_ms += traffic.ms;
    has_sent_ |= is_main;

    // A copy over a link of another kind counts only in the sum of all copies.
    const bool is_listed = std::ranges::count(kTransports, transport) != 0;
    Transfer& transfer = op_.transfer_by(is_listed ? transport : kAllCopies);
    transfer.traffic += traffic;
    transfer.add({traffic.megabytes, 1, traffic.ms});
    if (is_listed && transport != "RDMA") op_.transfer_by(kAllCopies).traffic += traffic;
  }

  const StringPool& strings_;
  CommunicationOp& op_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, Link> links_;
  bool has_sent_ = false;
};

CommunicationOp op_of(const Profile& profile, const Op& op, std::uint64_t group_hash) {
  const std::string_view name = profile.strings[profile.info(op).name];
  return {std::string(name),       group_hash, op.step == kNone ? std::nullopt : std::optional(op.step),
          is_point_to_point(name), op.start,   to_ms(op.duration)};
}

// A name such as "hcom_allReduce__612_4_1" has only the last digits of its group's hash.
std::uint64_t group_in_name(std::string_view name, const Settings& settings) {
  constexpr std::size_t kDigits = 3;
  constexpr std::uint64_t kModulus = 1000;
  const std::size_t gap = name.find("__");
  if (gap == std::string_view::npos) return 0;
  const auto digits = parse_number<std::uint64_t>(name.substr(gap + 2, kDigits)).value_or(0);
  const auto group =
      std::ranges::find(settings.groups, digits, [](const Group& known) { return known.hash % kModulus; });
  return group == settings.groups.end() ? digits : group->hash;
}

Communication from_rows(const Profile& profile) {
  Communication communication{.has_only_times = true};
  std::vector<std::optional<std::uint64_t>> groups(profile.collectives.empty() ? 0 : profile.ops.size());
  for (const Collective& collective : profile.collectives) groups[collective.op] = collective.group_hash;
  const StringId core = profile.strings.find(kCommunicationCore);
  for (std::size_t index = 0; index < profile.ops.size() && core != StringId::none; ++index) {
    const OpInfo& info = profile.info(profile.ops[index]);
    const std::string_view name = profile.strings[info.name];
    // Such a kernel carries out an operator that has a row of its own.
    if (info.core != core || name.ends_with("AivKernel")) continue;
    const bool has_group = !groups.empty() && groups[index];
    const std::uint64_t group = has_group ? *groups[index] : group_in_name(name, profile.settings);
    communication.ops.push_back(op_of(profile, profile.ops[index], group));
  }
  return communication;
}

}  // namespace

void set_large_packet_ratio(Transfer& transfer) {
  const double large_size = transfer.transport == "RDMA" ? kLargeRdmaMegabytes : kLargeCopyMegabytes;
  double all = 0;
  double large = 0;
  for (const Packets& packets : transfer.packets) {
    all += static_cast<double>(packets.count);
    large += packets.megabytes_each > large_size ? static_cast<double>(packets.count) : 0;
  }
  if (all > 0) transfer.large_packet_ratio = large / all;
}

void add_to_total(CommunicationOp& sum, const CommunicationOp& op) {
  sum.elapsed_ms += op.elapsed_ms;
  sum.transit_ms += op.transit_ms;
  sum.wait_ms += op.wait_ms;
  sum.synchronization_ms += op.synchronization_ms;
  for (const Transfer& transfer : op.transfers) {
    Transfer& total = sum.transfer_by(transfer.transport);
    total.traffic += transfer.traffic;
    for (const Packets& packets : transfer.packets) total.add(packets);
  }
}

Communication derive_communication(const Profile& profile) {
  if (profile.collective_tasks.empty()) return from_rows(profile);
  Communication communication;
  for (const Collective& collective : profile.collectives) {
    std::map<std::uint32_t, Lane> lanes;
    std::optional<std::uint32_t> main_plane;
    for (const CollectiveTask& task :
         std::span(profile.collective_tasks).subspan(collective.first_task, collective.task_count)) {
      lanes[task.plane].push_back(&task);
      if (task.is_main && !main_plane) main_plane = task.plane;
    }
    OpTasks tasks(profile, communication.ops.emplace_back(
                               op_of(profile, profile.ops[collective.op], collective.group_hash)));
    for (const auto& [plane, lane] : lanes) tasks.add_lane(lane, plane == main_plane);
    tasks.finish(communication.links);
  }
  return communication;
}

}  // namespace npuscope::profile
