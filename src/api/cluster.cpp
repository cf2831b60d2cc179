#include "api/cluster.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "api/cluster_files.h"
#include "api/cluster_tables.h"
#include "base/text.h"

namespace npuscope::api {

namespace {

using profile::Cluster;
using profile::RankSummary;

constexpr std::size_t kRowsShown = 16;

std::vector<std::uint32_t> ranks_that(const Cluster& cluster, bool (*holds)(const RankSummary&)) {
  std::vector<std::uint32_t> ranks;
  for (const RankSummary& summary : cluster.ranks) {
    if (holds(summary)) ranks.push_back(summary.rank);
  }
  return ranks;
}

// What the profiles lack, and what to record next time.
std::vector<std::string> notes_on(const Cluster& cluster, const ProfileChoice& choice) {
  std::vector<std::string> notes;
  const auto note = [&](bool (*holds)(const RankSummary&), std::string_view lack, std::string_view remedy) {
    const std::vector<std::uint32_t> ranks = ranks_that(cluster, holds);
    if (!ranks.empty()) notes.push_back(fmt::format("{} for rank {}: {}.", lack, as_ranges(ranks), remedy));
  };
  note([](const RankSummary& rank) { return rank.step_times.empty(); }, "No step times",
       "keep step_trace_time.csv or kernel_details.csv");
  note([](const RankSummary& rank) { return rank.communication.ops.empty(); }, "No communication",
       "if the job has any, record at Level1 and keep communication.json");
  note(
      [](const RankSummary& rank) {
        return rank.communication.has_only_times && !rank.communication.ops.empty();
      },
      "No transfers or waits", "on an NPU, record at Level1 and keep communication.json");
  note(
      [](const RankSummary& rank) {
        return !rank.communication.has_only_times && rank.communication.links.empty();
      },
      "No matrix of links", "keep communication_matrix.json");
  if (!cluster.groups.empty() &&
      std::ranges::count(cluster.groups, "", &profile::ClusterGroup::id) == std::ssize(cluster.groups)) {
    notes.emplace_back(
        "The groups' roles are unknown: keep profiler_metadata.json, where newer torch_npu lists them.");
  }
  if (cluster.parallelism && cluster.parallelism->world > cluster.ranks.size() && choice.ranks.empty()) {
    notes.push_back(fmt::format("Only {} of the job's {} ranks are here; the others cannot be judged.",
                                cluster.ranks.size(), cluster.parallelism->world));
  }
  if (cluster.unplaced_links > 0)
    notes.emplace_back("Links to ranks that are not here are left out of the matrix.");
  return notes;
}

void say_ranks(const profile::RankVerdicts& verdicts, std::size_t rank_count, Answer& answer) {
  for (const profile::SlowRank& slow :
       std::span(verdicts.slow).first(std::min(verdicts.slow.size(), kRowsShown))) {
    const bool computes = slow.extra_computing_ms >= slow.extra_free_ms;
    const double extra_ms = std::max(slow.extra_computing_ms, slow.extra_free_ms);
    std::string line = fmt::format(
        "Rank {} is slow: it arrives last at {} of {}, and its peers wait {:.1f} ms a step for it.",
        slow.rank, with_thousands(slow.last_arrivals), counted(slow.collectives, "collective"), slow.cost_ms);
    if (extra_ms > slow.cost_ms / 2) {
      line += fmt::format(
          " It {} {:.1f} ms longer than they do: look at {}.", computes ? "computes" : "idles", extra_ms,
          computes ? "its device and its share of the work" : "its host and its data loading");
    }
    answer.say(std::move(line), Tone::bad);
  }
  if (verdicts.slow.size() > kRowsShown)
    answer.say(fmt::format("{} more are slow; --json lists them.", verdicts.slow.size() - kRowsShown),
               Tone::bad);
  if (verdicts.judged == 0) {
    answer.say("No rank can be judged: no two of one role share a collective.", Tone::warning);
  } else if (verdicts.slow.empty()) {
    answer.say(verdicts.judged == rank_count
                   ? "No rank is slow."
                   : fmt::format("No rank is slow among the {} that can be judged.", verdicts.judged),
               Tone::good);
  }
}

void show(Answer& answer, const std::string& heading, const Table& table,
          const std::vector<std::string_view>& columns = {}) {
  if (table.row_count() == 0) return;
  answer.say(heading, Tone::heading);
  answer.show(table.head(kRowsShown, columns));
  if (table.row_count() > kRowsShown)
    answer.say(fmt::format("  and {} more; --json lists them", table.row_count() - kRowsShown), Tone::quiet);
}

}  // namespace

Answer cluster(const ClusterOptions& options) {
  Answer answer;
  const profile::ReadOptions wanted{.counters = false, .ops = false, .communication = true};
  const profile::StepId step = options.profiles.step;
  std::vector<RankSummary> summaries =
      summarise_ranks(options.profiles, wanted, answer.losses, profile::summarise_rank);
  const Cluster cluster(std::move(summaries), step, answer.losses);
  const profile::RankVerdicts verdicts = find_slow_ranks(cluster);
  const Table slow_links = slow_links_table(find_slow_links(cluster));
  const std::vector<profile::ClusterStepTime> times = cluster_step_times(cluster);
  const std::vector<profile::RankTotal> totals = totals_of(cluster);
  const Table rank_times = rank_times_table(times);
  const Table stage_times = stage_times_table(times);
  const Table roles = roles_table(cluster, totals);
  const std::vector<std::string> notes = notes_on(cluster, options.profiles);

  answer.facts.set("rank_count", cluster.ranks.size()).set("step_count", cluster.step_count());
  answer.facts.set("step_ms", cluster.step_ms() > 0 ? Value(cluster.step_ms()) : Value())
      .set("judged_ranks", verdicts.judged);
  for (const Table& table :
       {slow_ranks_table(verdicts.slow), slow_links, rank_times, stage_times, roles, groups_table(cluster),
        communication_table(totals), bandwidths_table(totals), links_table(cluster)}) {
    answer.facts.set(table.name(), table);
  }
  answer.facts.set("notes", notes);

  answer.say(
      fmt::format("{}, {}{}", counted(cluster.ranks.size(), "rank"), counted(cluster.step_count(), "step"),
                  cluster.step_ms() > 0 ? fmt::format(" of {:.1f} ms", cluster.step_ms()) : ""),
      Tone::heading);
  say_ranks(verdicts, cluster.ranks.size(), answer);
  const bool has_transfers = std::ranges::any_of(
      totals, [](const profile::RankTotal& total) { return !total.sum.transfers.empty(); });
  if (slow_links.row_count() == 0 && has_transfers && cluster.ranks.size() > 1)
    answer.say("No link is slow.", Tone::good);
  show(answer, "Slow links", slow_links);
  show(answer, "Stages, by their slowest rank", stage_times);
  show(answer, "Ranks", rank_times,
       {"step", "stage", "rank", "step_ms", "computing_ms", "exposed_ms", "overlapped_ms", "free_ms"});
  show(answer, "Communication, for a rank and step", roles,
       {"role", "groups", "elapsed_ms", "moved_mb", "bandwidth_gb_s"});
  if (!notes.empty()) answer.say("Notes", Tone::heading);
  for (const std::string& note : notes) answer.say("  " + note, Tone::quiet);

  if (options.output.empty()) return answer;
  OutputSet outputs;
  write_cluster_files(cluster, options, outputs);
  const std::vector<std::filesystem::path> files = outputs.commit();
  answer.facts.set("files", std::vector<std::string>(files.begin(), files.end()));
  answer.say(fmt::format("\nWrote {} to {}", counted(files.size(), "file"), options.output.string()));
  return answer;
}

}  // namespace npuscope::api
