#include "profile/read/capture/collectives.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/large_vector.h"
#include "base/text.h"
#include "profile/read/capture/enumerations.h"
#include "profile/read/capture/expansion.h"

namespace npuscope::profile::capture {

namespace {

// One run of one task of a collective.
struct Piece {
  std::uint32_t collective_call = 0;
  // From 1. A collective in a graph is launched once and runs many times.
  std::uint32_t iteration = 0;
  const DeviceTask* run = nullptr;
  const TransferCall* call = nullptr;
  const TransferInfo* info = nullptr;
};

const TransferInfo* info_of(const TransferCall& call, std::uint32_t context) {
  const auto after = std::ranges::upper_bound(call.infos, context, {}, &TransferInfo::context);
  return after != call.infos.begin() && after[-1].context == context ? &after[-1] : nullptr;
}

// By collective call, then by iteration, then by start.
std::vector<Piece> find_pieces(const DeviceLog& device, const HostTasks& host, const HostRecords& records) {
  std::vector<Piece> pieces;
  HashMap<std::uint64_t, std::uint32_t> runs_so_far;
  for (const DeviceTask& run : device.tasks) {
    if (run.host == kNone || host.tasks[run.host].transfer_call == kNone) continue;
    const HostTask& launch = host.tasks[run.host];
    if (!launch.contexts.covers(run.context, records.context_ids)) continue;
    const TransferCall& call = host.transfer_calls[launch.transfer_call];
    const std::uint32_t iteration = ++runs_so_far[std::uint64_t{run.host} << 32 | run.context];
    pieces.push_back({call.collective, iteration, &run, &call, info_of(call, run.context)});
  }
  sort_nearly_sorted(std::span(pieces),
                     [](const Piece& piece) { return std::pair(piece.collective_call, piece.iteration); });
  return pieces;
}

struct Run {
  const CollectiveCall* call = nullptr;
  std::span<const Piece> pieces;
  Interval span;
  std::uint64_t group_hash = 0;
  // Counts the launches of its group.
  std::int64_t index = 0;
};

std::vector<Run> find_runs(std::span<const Piece> pieces, const HostTasks& host, Nanos collection_begin) {
  std::vector<Run> runs;
  while (!pieces.empty()) {
    const Piece& first = pieces.front();
    const auto end = std::ranges::find_if(pieces, [&](const Piece& piece) {
      return piece.collective_call != first.collective_call || piece.iteration != first.iteration;
    });
    Run run{&host.collective_calls[first.collective_call], {pieces.begin(), end}};
    pieces = {end, pieces.end()};
    // Without its main stream's tasks, the others still tell that it ran.
    const bool has_main =
        std::ranges::any_of(run.pieces, [](const Piece& piece) { return piece.call->is_main; });
    run.span = {std::numeric_limits<Nanos>::max(), std::numeric_limits<Nanos>::min()};
    for (const Piece& piece : run.pieces) {
      if (run.group_hash == 0 && piece.info != nullptr) run.group_hash = piece.info->group_hash;
      if (has_main && !piece.call->is_main) continue;
      run.span = {std::min(run.span.start, piece.run->start), std::max(run.span.end, piece.run->end)};
    }
    if (run.group_hash == 0 && run.call->info != nullptr) run.group_hash = run.call->info->group_hash;
    if (run.span.end >= collection_begin) runs.push_back(run);
  }
  return runs;
}

void number_runs(std::vector<Run>& runs, const StringPool& strings) {
  sort_nearly_sorted(std::span(runs), [](const Run& run) { return run.call->time; });
  struct Tally {
    const CollectiveCall* last = nullptr;
    std::int64_t index = -1;
  };
  std::map<std::pair<std::uint64_t, bool>, Tally> tallies;
  for (Run& run : runs) {
    Tally& tally = tallies[{run.group_hash, contains(strings[run.call->name], "AicpuKernel")}];
    if (std::exchange(tally.last, run.call) != run.call) ++tally.index;
    run.index = tally.index;
  }
}

class CollectiveWriter {
 public:
  CollectiveWriter(const Expansion& expansion, Names& names, Profile& profile)
      : expansion_(expansion), names_(names), profile_(profile) {}

  // Adds the collective and its tasks, and returns its row.
  Op add(const Run& run, std::uint32_t device) {
    Collective collective{.first_task = static_cast<std::uint32_t>(profile_.collective_tasks.size()),
                          .task_count = static_cast<std::uint32_t>(run.pieces.size()),
                          .group_hash = run.group_hash,
                          .group = names_.of_optional_hash(run.group_hash)};
    const CollectiveInfo* on_device = expansion_.info_within(run.group_hash, run.span);
    if (const CollectiveInfo* info = on_device != nullptr ? on_device : run.call->info) {
      collective.element_count = info->element_count;
      collective.data_type = data_types_(info->data_type);
      collective.algorithm = names_.of_optional_hash(info->algorithm_hash);
      collective.is_relayed = info->is_relayed;
      collective.is_retried = info->is_retried;
    }
    for (const Piece& piece : run.pieces) {
      profile_.collective_tasks.push_back(task_of(piece));
      if (piece.info != nullptr) collective.group_size = piece.info->group_size;
    }
    const TransferCall of_ai_cpu;
    for (const ExpandedTask& task : expansion_.tasks_within(run.group_hash, run.span)) {
      profile_.collective_tasks.push_back(task_of({.run = task.run, .call = &of_ai_cpu, .info = &task.info}));
      collective.group_size = task.info.group_size;
      ++collective.task_count;
    }
    sort_nearly_sorted(std::span(profile_.collective_tasks).last(collective.task_count),
                       &CollectiveTask::start);
    profile_.collectives.push_back(collective);

    StringPool& strings = profile_.strings;
    const std::string group = std::to_string(run.group_hash);
    const std::string name = fmt::format("{}_{}_{}_{}", strings[run.call->name],
                                         group.substr(group.size() - std::min<std::size_t>(3, group.size())),
                                         run.index, run.pieces.front().iteration);
    profile_.op_infos.push_back({strings.intern(name), run.call->type, strings.intern(kCommunicationCore)});
    return {.start = run.span.start,
            .duration = run.span.length(),
            .info = static_cast<std::uint32_t>(profile_.op_infos.size() - 1),
            .device = device,
            .model = run.call->model,
            .call = run.call->call};
  }

 private:
  CollectiveTask task_of(const Piece& piece) {
    const DeviceTask& run = *piece.run;
    CollectiveTask task{.start = run.start,
                        .duration = run.end - run.start,
                        .name = piece.call->name,
                        .local_rank = kNone,
                        .remote_rank = kNone,
                        .stream = run.stream,
                        .task_id = run.task_id,
                        .batch = run.batch,
                        .context = run.context,
                        .is_main = piece.call->is_main};
    if (const TransferInfo* info = piece.info) {
      task.name = names_.of_optional_hash(info->name_hash);
      task.bytes = info->bytes;
      task.notify_id = info->notify_id;
      task.estimated_us = info->estimated_us;
      task.link = links_(info->link);
      task.transport = transports_(info->transport);
      task.rdma_kind = rdma_kinds_(info->rdma_kind);
      task.data_type = data_types_(info->data_type);
      task.local_rank = info->local_rank;
      task.remote_rank = info->remote_rank;
      task.plane = info->plane;
    }
    return task;
  }

  const Expansion& expansion_;
  Names& names_;
  Profile& profile_;
  NameCache links_{link_name, profile_.strings};
  NameCache transports_{transport_name, profile_.strings};
  NameCache rdma_kinds_{rdma_kind_name, profile_.strings};
  NameCache data_types_{communication_data_type_name, profile_.strings};
};

// Merges from the back, in place, and tells each collective its row.
void merge_rows(const std::vector<Op>& rows, std::size_t first_op, Profile& profile) {
  std::vector<Op>& ops = profile.ops;
  std::size_t unmoved = ops.size();
  ops.resize(ops.size() + rows.size());
  std::size_t place = ops.size();
  auto collective = profile.collectives.rbegin();
  for (auto row = rows.rbegin(); row != rows.rend(); ++row, ++collective) {
    while (unmoved > first_op && ops[unmoved - 1].start > row->start) ops[--place] = ops[--unmoved];
    ops[--place] = *row;
    collective->op = place;
  }
}

}  // namespace

void add_collectives(const DeviceLog& device, IdPacking packing, const HostTasks& host,
                     const HostRecords& records, Names& names, std::size_t first_op, Profile& profile) {
  if (host.transfer_calls.empty()) return;
  const std::vector<Piece> pieces = find_pieces(device, host, records);
  std::vector<Run> runs = find_runs(pieces, host, device.side->collection_begin);
  number_runs(runs, profile.strings);
  sort_nearly_sorted(std::span(runs), [](const Run& run) { return run.span.start; });
  reserve_large(profile.collective_tasks, profile.collective_tasks.size() + pieces.size());
  const Expansion expansion(device, packing, profile.losses);
  CollectiveWriter writer(expansion, names, profile);
  std::vector<Op> rows;
  rows.reserve(runs.size());
  for (const Run& run : runs) rows.push_back(writer.add(run, *device.side->device));
  merge_rows(rows, first_op, profile);
}

}  // namespace npuscope::profile::capture
