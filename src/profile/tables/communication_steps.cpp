#include "profile/tables/communication_steps.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/deflate.h"
#include "io/json_members.h"
#include "profile/analysis/transfers.h"
#include "profile/tables/communication_json.h"
#include "profile/tables/framework_tables.h"

namespace npuscope::profile {

namespace {

using StepId = std::optional<std::uint32_t>;

// As the files show it, so that transfers which look equally fast stay in the order in which they ran.
double shown_bandwidth(const Link* link) { return std::round(link->traffic.gigabytes_per_second() * 1e4); }

// torch_npu files a variant, such as reduceScatter or alltoallv, under the word that it starts with.
std::string family_of(std::string_view op_name) {
  std::string kind = kind_of(op_name);
  for (const char* const word : {"reduce", "alltoall", "allgather"}) {
    if (kind.starts_with(word)) return word;
  }
  return kind;
}

void add_picks(const std::string& kind, std::vector<const Link*>& links, std::vector<Link>& picks) {
  std::ranges::stable_sort(links, std::greater(), shown_bandwidth);
  const auto pick = [&](std::string_view name, std::size_t place) -> Link& {
    Link& link = picks.emplace_back(*links[place]);
    link.op_name = std::exchange(link.entry, fmt::format("{}-{}", kind, name));
    return link;
  };
  constexpr std::size_t kSlowestPicked = 3;
  pick("top1", 0);
  pick("middle", links.size() / 2);
  for (std::size_t place = 1; place <= std::min(kSlowestPicked, links.size()); ++place)
    pick(fmt::format("bottom{}", place), links.size() - place);
  Link& total = pick("total", 0);
  total.op_name.clear();
  for (const Link* link : std::span(links).subspan(1)) total.traffic += link->traffic;
}

// step -> "p2p" or "collective" -> what `put(entries, items)` adds.
template <class Item, class Put>
void write_by_step(OutputSet& outputs, const std::filesystem::path& path, const std::vector<Item>& items,
                   Put put) {
  std::map<StepId, std::array<std::vector<const Item*>, 2>> by_step;
  for (const Item& item : items) by_step[item.step][item.is_point_to_point ? 0 : 1].push_back(&item);
  const std::vector steps(by_step.begin(), by_step.end());
  PieceFile file(outputs, path);
  file.write("{");
  file.write(steps.size(), [&](std::size_t index, TextBuffer& out) {
    const auto& [step, classes] = steps[index];
    out.put(fmt::format(R"({}"step{}": )", index == 0 ? "" : ", ", step ? std::to_string(*step) : ""));
    Members parts(out);
    for (const int part : {0, 1}) {
      Members entries(parts.key(part == 0 ? "p2p" : "collective"));
      put(entries, classes[part]);
    }
  });
  file.write("}");
  file.close();
}

template <class Row>
TableOf<Row> with_owner(TableOf<Row> table) {
  return table.add(blank_if_missing("step", "The step"), &Row::step)
      .add({"type", "p2p or collective"},
           [](const Row& row) { return row.is_point_to_point ? "p2p" : "collective"; })
      .add({"group_hash", "The group of ranks"},
           [](const Row& row) { return std::to_string(row.group_hash); });
}

}  // namespace

std::vector<Link> picked_links(const Communication& communication) {
  std::map<std::tuple<StepId, std::string, std::uint64_t, std::uint32_t, std::uint32_t>,
           std::vector<const Link*>>
      alike;
  for (const Link& link : communication.links)
    alike[{link.step, family_of(link.entry), link.group_hash, link.source, link.target}].push_back(&link);
  std::vector<Link> picks;
  for (auto& [key, links] : alike) add_picks(std::get<std::string>(key), links, picks);
  std::ranges::stable_sort(picks, {},
                           [](const Link& link) { return std::tie(link.step, link.group_hash, link.entry); });
  return picks;
}

void write_step_communication(OutputSet& outputs, const std::filesystem::path& path,
                              const Communication& communication) {
  write_by_step(outputs, path, communication.ops, [&](Members& entries, const auto& ops) {
    CommunicationOp total;
    for (const CommunicationOp* op : ops) {
      put_communication_op(entries.foreign_key(fmt::format("{}@{}", op->name, op->group_hash)), *op,
                           communication.transports, false);
      add_to_total(total, *op);
    }
    if (!ops.empty())
      put_communication_op(entries.key("Total Op Info"), total, communication.transports, true);
  });
}

void write_step_matrix(OutputSet& outputs, const std::filesystem::path& path,
                       const std::vector<Link>& picks) {
  write_by_step(outputs, path, picks, [](Members& entries, const std::vector<const Link*>& links) {
    for (auto first = links.begin(); first != links.end();) {
      const Link& link = **first;
      const auto end = std::find_if(first, links.end(), [&](const Link* other) {
        return other->entry != link.entry || other->group_hash != link.group_hash;
      });
      put_links(entries.foreign_key(fmt::format("{}@{}", link.entry, link.group_hash)),
                {&link, static_cast<std::size_t>(end - first)});
      first = end;
    }
  });
}

Table communication_time(const SharedProfile& profile) {
  using Row = CommunicationOp;
  const auto detail = [is_known = !profile->communication.has_only_times](auto get) {
    return [is_known, get](const Row& op) {
      return is_known ? std::optional<double>(std::invoke(get, op)) : std::nullopt;
    };
  };
  return with_owner(TableOf<Row>("communication_time", "Where each communication operator's time went",
                                 {profile, &profile->communication.ops}))
      .add({"name", "The operator"}, &Row::name)
      .add({"start_us", "When it started"}, [](const Row& op) { return Timestamp{op.start}; })
      .add({"elapsed_ms", "How long it ran", "ms"}, &Row::elapsed_ms)
      .add({"transit_ms", "Moving data", "ms"}, detail(&Row::transit_ms))
      .add({"wait_ms", "Waiting for other ranks", "ms"}, detail(&Row::wait_ms))
      .add({"synchronization_ms", "The wait before its first transfer", "ms"},
           detail(&Row::synchronization_ms))
      .add({"idle_ms", "Neither moving data nor waiting", "ms"}, detail(&Row::idle_ms))
      .table();
}

Table communication_links(const SharedProfile& profile) {
  return with_owner(TableOf<Link>("communication_links", "The traffic between the ranks of each group",
                                  {profile, &profile->communication.links}))
      .add({"name", "The operator, or in an exported profile a pick such as allreduce-total"}, &Link::entry)
      .add({"source", "The sender's rank within the group"}, &Link::source)
      .add({"target", "The receiver's rank within the group"}, &Link::target)
      .add({"transport", "The kind of link"}, &Link::transport)
      .add({"size_mb", "What was moved", "MB"}, [](const Link& link) { return link.traffic.megabytes; })
      .add({"transit_ms", "How long that took", "ms"}, [](const Link& link) { return link.traffic.ms; })
      .add({"bandwidth", "Size over time", "GB/s"},
           [](const Link& link) { return link.traffic.gigabytes_per_second(); })
      .table();
}

}  // namespace npuscope::profile
