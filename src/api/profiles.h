#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <type_traits>
#include <vector>

#include "base/losses.h"
#include "profile/read/ranks.h"

// How every command gets from PATH, --rank and --step to profiles.
namespace npuscope::api {

struct ProfileChoice {
  std::filesystem::path path;
  // Empty for all.
  std::vector<std::int64_t> ranks;
  std::optional<std::int64_t> step;
};

// "0-3, 7" for ascending ranks or steps.
std::string as_ranges(const std::vector<std::uint32_t>& numbers);

// Never empty, and each has a rank: profiles that state none get the lowest free numbers.
// Throws if the path holds no profile, or not one of the ranks asked for.
std::vector<profile::RankSource> choose_ranks(const ProfileChoice& choice,
                                              profile::Prefer prefer = profile::Prefer::exported);

// Reads the sources in parallel, a whole profile for each worker at a time, and calls
// `visit(index, profile)`, which may move from it. Each profile's own losses are added to `losses`, in
// order, as is a rank that cannot be read, lacks `step`, or for which `visit` throws an input error.
// If no rank is left, the first one's error is thrown. Profiles keep all their steps.
void for_each_profile(const std::vector<profile::RankSource>& sources, const profile::ReadOptions& options,
                      std::optional<std::int64_t> step, Losses& losses,
                      const std::function<void(std::size_t, profile::Profile&)>& visit);

// What `summarise(profile)` returns for each chosen rank that could be read, by rank. Never empty.
template <class Summarise>
auto summarise_ranks(const ProfileChoice& choice, const profile::ReadOptions& options, Losses& losses,
                     Summarise summarise) {
  using Summary = std::invoke_result_t<Summarise&, profile::Profile&>;
  const std::vector<profile::RankSource> sources = choose_ranks(choice);
  std::vector<std::optional<Summary>> slots(sources.size());
  for_each_profile(sources, options, choice.step, losses, [&](std::size_t index, profile::Profile& profile) {
    slots[index].emplace(summarise(profile));
  });
  std::vector<Summary> summaries;
  for (std::optional<Summary>& slot : slots) {
    if (slot) summaries.push_back(std::move(*slot));
  }
  return summaries;
}

}  // namespace npuscope::api
