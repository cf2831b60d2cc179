#include "api/profiles.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "profile/analysis/transfers.h"

namespace npuscope::api {

namespace {

using profile::RankSource;

void number_unranked(std::vector<RankSource>& sources) {
  std::set<std::optional<std::uint32_t>> taken;
  for (const RankSource& source : sources) taken.insert(source.rank);
  std::uint32_t next = 0;
  for (RankSource& source : sources) {
    if (source.rank) continue;
    while (taken.contains(next)) ++next;
    source.rank = next++;
  }
  std::ranges::stable_sort(sources, {}, &RankSource::rank);
}

void add_communication(profile::Profile& profile) {
  std::vector<profile::Link> stated_links = std::move(profile.communication.links);
  profile.communication = profile::derive_communication(profile);
  if (!stated_links.empty()) profile.communication.links = std::move(stated_links);
}

void require_step(const profile::Profile& profile, std::int64_t step) {
  const std::vector<std::uint32_t> ids = profile.step_ids();
  if (std::ranges::find(ids, step) != ids.end()) return;
  throw input_error(profile.path,
                    ids.empty() ? "marks no steps; leave out --step"
                                : fmt::format("has no step {}; its steps are {}", step, as_ranges(ids)));
}

}  // namespace

std::string as_ranges(const std::vector<std::uint32_t>& numbers) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    while (last + 1 < numbers.size() && numbers[last + 1] - numbers[last] <= 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ", ", numbers[first]);
    if (numbers[last] != numbers[first]) text += fmt::format("-{}", numbers[last]);
  }
  return text;
}

std::vector<RankSource> choose_ranks(const ProfileChoice& choice, profile::Prefer prefer) {
  std::vector<RankSource> sources = profile::find_ranks(choice.path, prefer);
  if (sources.empty()) {
    throw input_error(choice.path,
                      "holds no profile; give a PROF_* or *_ascend_pt folder, a folder of those, a "
                      "kernel_details or op_summary CSV file, a profiler's database or a PyTorch trace");
  }
  number_unranked(sources);
  if (choice.ranks.empty()) return sources;

  std::vector<std::uint32_t> present;
  present.reserve(sources.size());
  for (const RankSource& source : sources) present.push_back(*source.rank);
  for (const std::int64_t rank : choice.ranks) {
    if (std::ranges::find(present, rank) != present.end()) continue;
    throw input_error(choice.path, fmt::format("has no rank {}; its ranks are {}", rank, as_ranges(present)));
  }
  std::erase_if(sources, [&](const RankSource& source) {
    return std::ranges::find(choice.ranks, *source.rank) == choice.ranks.end();
  });
  return sources;
}

void for_each_profile(const std::vector<RankSource>& sources, const profile::ReadOptions& options,
                      std::optional<std::int64_t> step, Losses& losses,
                      const std::function<void(std::size_t, profile::Profile&)>& visit) {
  std::vector<Losses> rank_losses(sources.size());
  std::vector<std::optional<std::string>> failures(sources.size());
  Progress progress("reading ranks", sources.size());
  parallel_for(sources.size(), [&](std::size_t index) {
    try {
      profile::Profile profile = sources[index].read(options);
      if (sources[index].rank) profile.rank = sources[index].rank;
      if (options.communication && profile.communication.ops.empty()) add_communication(profile);
      if (step) require_step(profile, *step);
      rank_losses[index] = profile.losses;
      visit(index, profile);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      failures[index] = error.what();
    }
    if (sources.size() > 1) progress.advance();
  });

  if (!failures.empty() && std::count(failures.begin(), failures.end(), std::nullopt) == 0) {
    throw Error(ErrorKind::input, *failures.front());
  }
  for (std::size_t index = 0; index < sources.size(); ++index) {
    losses.append(rank_losses[index]);
    if (!failures[index]) continue;
    losses.add({.kind = "broken_rank",
                .unit = "rank",
                .file = sources[index].path,
                .detail = *failures[index],
                .affects = "every result for this rank"});
  }
}

}  // namespace npuscope::api
