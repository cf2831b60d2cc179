#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "api/cluster_files.h"
#include "base/parallel.h"
#include "io/json_members.h"
#include "profile/tables/communication_json.h"

// The two large files. They nest rank set, step and entry, and are written in pieces on all threads.
namespace npuscope::api {

namespace {

using profile::Cluster;
using profile::ClusterGroup;
using profile::CommunicationOp;
using profile::kRatioDecimals;
using profile::StepId;

constexpr std::size_t kItemsInAPiece = 1024;

void put_op(Members& ranks, const profile::RankSummary& rank, const CommunicationOp& op, bool is_total) {
  put_communication_op(ranks.key(fmt::format_int(rank.rank).c_str()), op, rank.communication.transports,
                       is_total);
}

void put_links(TextBuffer& out, const std::vector<profile::GlobalLink>& links) {
  Members pairs(out);
  for (const profile::GlobalLink& link : links) {
    Members figures(pairs.key(fmt::format("{}-{}", link.source, link.target)));
    put_json_string(figures.key("Transport Type"), link.link->transport);
    figures.number("Transit Time(ms)", link.traffic.ms);
    figures.number("Transit Size(MB)", link.traffic.megabytes);
    put_json_string(figures.key("Op Name"), link.link->op_name);
    figures.number("Bandwidth(GB/s)", link.traffic.gigabytes_per_second(), kRatioDecimals);
  }
}

void put_entry_name(TextBuffer& out, std::string_view name, const ClusterGroup& group) {
  put_json_string(out, fmt::format("{}@{}", name, group.hash));
  out.put(": ");
}

// Consecutive entries of a group's step. The entry after its last stands for its total.
struct Piece {
  // What comes between the piece before and this one.
  std::string opening;
  const ClusterGroup* group;
  StepId step;
  std::size_t begin, end;
};

// `weights(step)` gives the size of each entry, without the total.
template <class Weights>
std::vector<Piece> plan_pieces(const Cluster& cluster, Weights weights) {
  std::map<std::vector<std::uint32_t>, std::map<StepId, std::vector<const ClusterGroup*>>> nested;
  for (const ClusterGroup& group : cluster.groups) {
    for (const auto& [id, step] : group.steps) {
      if (!weights(step).empty()) nested[group.ranks][id].push_back(&group);
    }
  }
  std::vector<Piece> pieces;
  for (const auto& [ranks, steps] : nested) {
    std::string opening = fmt::format(R"({}"{}": {{)", pieces.empty() ? "{" : "}}, ", rank_tuple(ranks));
    for (const auto& [id, groups] : steps) {
      opening = fmt::format(R"({}"{}": {{)", opening.empty() ? "}, " : opening, step_key(id));
      for (const ClusterGroup* group : groups) {
        const std::vector<std::size_t> sizes = weights(group->steps.at(id));
        for (std::size_t begin = 0, end = 0; begin <= sizes.size(); begin = end) {
          for (std::size_t size = 0; end <= sizes.size() && size < kItemsInAPiece; ++end)
            size += end < sizes.size() ? sizes[end] : 0;
          pieces.push_back({opening.empty() ? ", " : std::exchange(opening, ""), group, id, begin, end});
        }
      }
    }
  }
  return pieces;
}

template <class PutEntry>
void write_pieces(const std::vector<Piece>& pieces, const std::filesystem::path& path, OutputSet& outputs,
                  PutEntry put_entry) {
  if (pieces.empty()) return;
  OutputFile file(outputs, path);
  const auto produce = [&](std::size_t index, std::string& scratch) {
    TextBuffer out(scratch);
    const Piece& piece = pieces[index];
    for (std::size_t entry = piece.begin; entry < piece.end; ++entry) {
      out.put(entry == piece.begin ? std::string_view(piece.opening) : ", ");
      put_entry(out, *piece.group, piece.step, entry);
    }
    return out.text();
  };
  ordered_pieces(pieces.size(), produce, [&](std::string_view text) { file.write(text); });
  file.write("}}}");
  file.close();
}

}  // namespace

void write_communication_json(const Cluster& cluster, const std::filesystem::path& path, OutputSet& outputs) {
  const auto weights = [](const profile::GroupStep& step) {
    std::vector<std::size_t> sizes(step.ops.size());
    std::ranges::transform(step.ops, sizes.begin(), &profile::SharedOp::size);
    return sizes;
  };
  const auto put_entry = [&](TextBuffer& out, const ClusterGroup& group, StepId step, std::size_t entry) {
    const std::vector<profile::SharedOp>& ops = group.steps.at(step).ops;
    put_entry_name(
        out, entry < ops.size() ? std::string_view(ops[entry].front().op->name) : profile::kTotalName, group);
    Members ranks(out);
    if (entry < ops.size()) {
      for (const profile::Share& share : ops[entry])
        put_op(ranks, cluster.ranks[share.rank], *share.op, false);
      return;
    }
    for (const profile::RankTotal& total : totals_of(cluster, group, step))
      put_op(ranks, *total.rank, total.sum, true);
  };
  write_pieces(plan_pieces(cluster, weights), path, outputs, put_entry);
}

void write_matrix_json(const Cluster& cluster, const std::filesystem::path& path, OutputSet& outputs) {
  const auto weights = [](const profile::GroupStep& step) {
    std::vector<std::size_t> sizes(step.matrix.size());
    std::ranges::transform(step.matrix, sizes.begin(),
                           [](const profile::MatrixEntry& entry) { return entry.links.size(); });
    return sizes;
  };
  const auto put_entry = [](TextBuffer& out, const ClusterGroup& group, StepId id, std::size_t entry) {
    const profile::GroupStep& step = group.steps.at(id);
    const bool is_total = entry == step.matrix.size();
    put_entry_name(out, is_total ? profile::kTotalName : step.matrix[entry].name, group);
    put_links(out, is_total ? step.total_links : step.matrix[entry].links);
  };
  write_pieces(plan_pieces(cluster, weights), path, outputs, put_entry);
}

}  // namespace npuscope::api
