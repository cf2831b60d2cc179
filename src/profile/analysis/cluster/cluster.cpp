#include "profile/analysis/cluster/cluster.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

#include "base/hash_map.h"
#include "base/parallel.h"
#include "base/text.h"

namespace npuscope::profile {

namespace {

template <class Visit>
void for_stepped_lists(RankSummary& summary, Visit visit) {
  visit(summary.step_times);
  visit(summary.communication.ops);
  visit(summary.communication.links);
}

template <class T>
void prepend(std::vector<T>& items, std::vector<T>& earlier) {
  items.insert(items.begin(), std::make_move_iterator(earlier.begin()),
               std::make_move_iterator(earlier.end()));
}

void join(RankSummary& later, RankSummary& earlier, Losses& losses) {
  std::set<StepId> steps;
  std::set<StepId> repeated;
  for_stepped_lists(later, [&](const auto& items) {
    for (const auto& item : items) steps.insert(item.step);
  });
  for_stepped_lists(earlier, [&](auto& items) {
    std::erase_if(items, [&](const auto& item) {
      if (steps.contains(item.step)) repeated.insert(item.step);
      return steps.contains(item.step);
    });
  });
  prepend(later.step_times, earlier.step_times);
  prepend(later.communication.ops, earlier.communication.ops);
  prepend(later.communication.links, earlier.communication.links);
  losses.add({"repeated_step",
              repeated.size(),
              "step",
              earlier.path,
              {},
              fmt::format("{} has the same rank and step, and was taken instead; give one run at a time",
                          later.path.string()),
              "the cluster's results"});
}

std::optional<std::uint32_t> stage_of(const RankSummary& summary, const std::optional<Parallelism>& sizes) {
  for (const Group& group : summary.settings.groups) {
    const auto place = std::ranges::find(group.ranks, summary.rank);
    if (group.role == "pp" && place != group.ranks.end()) return place - group.ranks.begin();
  }
  // Megatron numbers the stages last.
  if (!sizes || summary.rank >= sizes->world || sizes->world % sizes->pipeline != 0) return std::nullopt;
  return summary.rank / (sizes->world / sizes->pipeline);
}

// What the ranks recorded of one group.
struct Records {
  std::set<std::uint32_t> ranks;
  std::vector<Share> ops;
  std::vector<std::pair<std::uint32_t, const Link*>> links;
};

// Appends the groups, and returns the records of each.
std::vector<Records> find_groups(const std::vector<RankSummary>& ranks, std::vector<ClusterGroup>& groups) {
  std::map<std::pair<std::uint64_t, bool>, Records> by_class;
  for (std::uint32_t index = 0; index < ranks.size(); ++index) {
    const auto records_of = [&](const auto& item) -> Records& {
      Records& records = by_class[{item.group_hash, item.is_point_to_point}];
      records.ranks.insert(records.ranks.end(), ranks[index].rank);
      return records;
    };
    for (const CommunicationOp& op : ranks[index].communication.ops)
      records_of(op).ops.push_back({index, &op});
    for (const Link& link : ranks[index].communication.links)
      records_of(link).links.emplace_back(index, &link);
  }
  std::vector<Records> all;
  for (auto& [key, records] : by_class) {
    const auto [hash, is_point_to_point] = key;
    if (!all.empty() && groups.back().hash == hash && all.back().ranks == records.ranks) {
      prepend(all.back().ops, records.ops);
      prepend(all.back().links, records.links);
    } else {
      groups.push_back({.hash = hash, .ranks = {records.ranks.begin(), records.ranks.end()}});
      all.push_back(std::move(records));
    }
    (is_point_to_point ? groups.back().has_point_to_point : groups.back().has_collectives) = true;
  }
  return all;
}

void line_up_ops(const std::vector<Share>& shares, ClusterGroup& group) {
  // A name comes again on a GPU, where it has no number. The n-th of each rank then belong together.
  struct Runs {
    std::vector<std::size_t> ops;
    std::uint32_t rank = kNone;
    std::size_t next = 0;
  };
  std::map<StepId, HashMap<std::string_view, Runs>> runs_by_name;
  for (const Share& share : shares) {
    std::vector<SharedOp>& ops = group.steps[share.op->step].ops;
    Runs& runs = runs_by_name[share.op->step][share.op->name];
    if (std::exchange(runs.rank, share.rank) != share.rank) runs.next = 0;
    if (runs.next == runs.ops.size()) {
      runs.ops.push_back(ops.size());
      ops.emplace_back();
    }
    ops[runs.ops[runs.next++]].push_back(share);
  }
}

// Links are sums by pair of ranks, kept in the order of their first record.
class LinkSums {
 public:
  void add(const GlobalLink& link) {
    const auto [place, is_new] =
        places_.try_emplace(std::uint64_t{link.source} << 32 | link.target, links_.size());
    if (is_new) links_.push_back({link.source, link.target});
    links_[place->second].link = link.link;
    links_[place->second].traffic += link.traffic;
  }
  std::vector<GlobalLink> take() { return std::move(links_); }

 private:
  HashMap<std::uint64_t, std::size_t> places_;
  std::vector<GlobalLink> links_;
};

bool is_pick(std::string_view entry) {
  return contains(entry, "-top") || contains(entry, "-middle") || contains(entry, "-bottom");
}

using GlobalRanks = HashMap<std::uint32_t, std::uint32_t>;

// Returns how many links could not be placed.
std::size_t line_up_links(const Records& records, const GlobalRanks& global, ClusterGroup& group) {
  struct StepSums {
    HashMap<std::string_view, std::size_t> places;
    std::vector<LinkSums> entries;
    LinkSums total;
  };
  std::map<StepId, StepSums> sums;
  std::size_t unplaced = 0;
  for (const auto& [rank, link] : records.links) {
    StepSums& step = sums[link->step];
    const auto [place, is_new] = step.places.try_emplace(link->entry, step.entries.size());
    if (is_new) {
      step.entries.emplace_back();
      group.steps[link->step].matrix.push_back({link->entry});
    }
    if (!global.contains(link->source) || !global.contains(link->target)) {
      ++unplaced;
      continue;
    }
    const GlobalLink placed{global.at(link->source), global.at(link->target), link, link->traffic};
    step.entries[place->second].add(placed);
    if (!is_pick(link->entry)) step.total.add(placed);
  }
  for (auto& [id, step] : sums) {
    GroupStep& result = group.steps[id];
    for (std::size_t entry = 0; entry < step.entries.size(); ++entry)
      result.matrix[entry].links = step.entries[entry].take();
    result.total_links = step.total.take();
  }
  return unplaced;
}

// The metadata gives a group's ranks in order. Without it, a rank gives away its place by its link to
// itself or, where there are no such links, by being the source of all its links.
GlobalRanks global_ranks(const Group* known, const Records& records, const std::vector<RankSummary>& ranks) {
  GlobalRanks global;
  for (std::uint32_t place = 0; known != nullptr && place < known->ranks.size(); ++place)
    global[place] = known->ranks[place];
  for (const auto& [rank, link] : records.links) {
    if (link->source == link->target) global.try_emplace(link->source, ranks[rank].rank);
  }
  if (!global.empty()) return global;
  std::map<std::uint32_t, std::set<std::uint32_t>> sources;
  for (const auto& [rank, link] : records.links) sources[rank].insert(link->source);
  for (const auto& [rank, places] : sources) {
    if (places.size() == 1) global.try_emplace(*places.begin(), ranks[rank].rank);
  }
  return global;
}

}  // namespace

Cluster::Cluster(std::vector<RankSummary> summaries, StepId step, Losses& losses) {
  std::ranges::stable_sort(summaries, {}, &RankSummary::rank);
  for (RankSummary& summary : summaries) {
    for_stepped_lists(summary, [&](auto& items) {
      std::erase_if(items, [&](const auto& item) { return step && item.step != step; });
    });
    if (!ranks.empty() && ranks.back().rank == summary.rank) {
      join(summary, ranks.back(), losses);
      ranks.pop_back();
    }
    if (!parallelism) parallelism = summary.settings.parallelism;
    ranks.push_back(std::move(summary));
  }

  HashMap<std::uint64_t, const Group*> known;
  for (const RankSummary& summary : ranks) {
    stages.push_back(stage_of(summary, parallelism));
    for (const Group& group : summary.settings.groups) known.try_emplace(group.hash, &group);
  }
  const std::vector<Records> records = find_groups(ranks, groups);
  std::atomic<std::size_t> unplaced = 0;
  parallel_for(groups.size(), [&](std::size_t index) {
    ClusterGroup& group = groups[index];
    const Group* described = known.contains(group.hash) ? known.at(group.hash) : nullptr;
    if (described != nullptr) std::tie(group.id, group.role) = std::tie(described->id, described->role);
    line_up_ops(records[index].ops, group);
    unplaced += line_up_links(records[index], global_ranks(described, records[index], ranks), group);
  });
  unplaced_links = unplaced;
}

double Cluster::step_ms() const {
  double total = 0;
  double count = 0;
  for (const RankSummary& summary : ranks) {
    for (const StepTime& time : summary.step_times) total += to_ms(time.total());
    count += static_cast<double>(summary.step_times.size());
  }
  return count > 0 ? total / count : 0;
}

std::size_t Cluster::step_count() const {
  std::set<StepId> steps;
  for (const RankSummary& summary : ranks) {
    for (const StepTime& time : summary.step_times) steps.insert(time.step);
    if (!summary.step_times.empty()) continue;
    for (const CommunicationOp& op : summary.communication.ops) steps.insert(op.step);
  }
  if (steps.size() > 1) steps.erase(std::nullopt);
  return std::max<std::size_t>(steps.size(), 1);
}

}  // namespace npuscope::profile
