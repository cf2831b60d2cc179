#include "api/layers.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "profile/layers/facts.h"
#include "profile/layers/tables.h"

namespace npuscope::api {

namespace {

using profile::RankLayers;

constexpr std::size_t kRanksShown = 16;
constexpr std::size_t kScheduleShown = 100;

// Only the ends of a pipeline see the vocabulary, and a stage may lack one kind of layer.
Value model_facts(const std::vector<RankLayers>& ranks) {
  Value model;
  for (const RankLayers& rank : ranks) {
    const Value facts = profile::shape_facts(rank.shape);
    for (const Member& size : facts.members()) {
      if (model[size.key].is_missing()) model.set(size.key, size.value);
    }
  }
  const auto described =
      std::ranges::find_if(ranks, [](const RankLayers& rank) { return rank.parallelism.has_value(); });
  if (described != ranks.end()) {
    const profile::Parallelism& sizes = *described->parallelism;
    model.set("tp", sizes.tensor)
        .set("pp", sizes.pipeline)
        .set("dp", sizes.data)
        .set("cp", sizes.context)
        .set("ep", sizes.expert);
  }
  return model;
}

void say_structure(const std::vector<RankLayers>& ranks, Answer& answer) {
  const RankLayers& rank =
      *std::ranges::max_element(ranks, {}, [](const RankLayers& one) { return one.structure.layers(); });
  const profile::StepStructure& step = rank.step();
  if (step.layers == 0) {
    const std::size_t norms = rank.structure.forward_norm_rows.size();
    answer.say("No layers found.", Tone::heading);
    answer.say(norms == 0
                   ? "The profile has no layer norm or RMS norm, so this is not a transformer."
                   : fmt::format("The profile has {}, but no whole layer around them: record a full step.",
                                 counted(norms, "norm")));
    return;
  }
  const auto total = profile::model_layers(ranks);
  std::string line = total ? counted(*total, "layer")
                           : fmt::format("{} on rank {}", counted(step.layers, "layer"), rank.rank);
  line += fmt::format(" of {}; {} micro-batch{} a step", counted(rank.structure.norms_per_layer, "norm"),
                      step.micro_batches, step.micro_batches == 1 ? "" : "es");
  if (step.virtual_stages > 1) line += fmt::format("; {} virtual stages", step.virtual_stages);
  const bool trains = std::ranges::count(step.parts, profile::PartKind::backward, &profile::Part::kind) > 0;
  line +=
      trains ? fmt::format("; recomputation: {}", name_of(rank.structure.recomputation)) : "; forward only";
  answer.say(line, Tone::heading);

  std::string sizes;
  for (const Member& size : answer.facts["model"].members()) {
    if (const auto number = size.value.integer())
      sizes += fmt::format("{}{} {}", sizes.empty() ? "" : ", ", size.key, *number);
  }
  if (!sizes.empty()) answer.say(sizes);
}

void show_rank(const RankLayers& rank, Answer& answer) {
  const profile::StepStructure& step = rank.step();
  std::string schedule = step.schedule();
  if (schedule.size() > kScheduleShown)
    schedule = schedule.substr(0, schedule.rfind(' ', kScheduleShown)) + " ...";
  answer.say("");
  answer.say(
      fmt::format("Rank {}{}: {}", rank.rank, step.id ? fmt::format(", step {}", *step.id) : "", schedule),
      Tone::heading);
  answer.show(profile::part_total_table(rank));
  answer.say("");
  answer.show(profile::typical_layer_table(rank));
  if (rank.groups.empty()) return;
  answer.say("");
  answer.show(profile::group_table(rank));
}

// The first rank, and one of the last stage, which also computes the loss.
void show_ranks(const std::vector<RankLayers>& ranks, Answer& answer) {
  answer.say("");
  answer.show(profile::stage_table(ranks).head(kRanksShown));
  if (ranks.size() > kRanksShown) {
    answer.say(fmt::format("  and {} more: see --json, or choose with --rank", ranks.size() - kRanksShown),
               Tone::quiet);
  }
  const auto last = std::ranges::max_element(
      ranks, {}, [](const RankLayers& rank) { return rank.place ? rank.place->stage : 0; });
  if (ranks.front().structure.layers() > 0) show_rank(ranks.front(), answer);
  if (last != ranks.begin() && last->structure.layers() > 0) show_rank(*last, answer);
}

}  // namespace

Answer layers(const LayersOptions& options) {
  Losses losses;
  std::vector<RankLayers> ranks = summarise_ranks(
      options.profile, {.counters = false, .memory = true}, losses, [&](const profile::Profile& profile) {
        return profile::analyse_layers(profile, profile::OpClasses(profile), options.profile.step);
      });
  Answer answer = layers_of(std::move(ranks), options.profile.path);
  answer.losses = std::move(losses);
  return answer;
}

Answer layers_of(std::vector<RankLayers> ranks, const std::filesystem::path& path) {
  Answer answer;
  const std::size_t without_kernels =
      std::erase_if(ranks, [](const RankLayers& rank) { return rank.structure.steps.empty(); });
  if (ranks.empty()) {
    throw input_error(
        path, "lists no kernels. Record NPU activity, and keep kernel_details.csv or the PROF folder");
  }
  std::set<std::string> notes;
  Value::Array facts;
  for (const RankLayers& rank : ranks) {
    notes.insert(rank.notes.begin(), rank.notes.end());
    facts.push_back(profile::rank_facts(rank));
  }
  if (without_kernels > 0) {
    notes.insert(fmt::format("Left out {} without kernels: keep kernel_details.csv to see them.",
                             counted(without_kernels, "rank")));
  }
  answer.facts.set("layers", profile::model_layers(ranks))
      .set("model", model_facts(ranks))
      .set("stages", profile::stage_table(ranks))
      .set("notes", std::vector(notes.begin(), notes.end()))
      .set("ranks", std::move(facts));

  say_structure(ranks, answer);
  show_ranks(ranks, answer);
  if (!notes.empty()) answer.say("");
  for (const std::string& note : notes) answer.say(note, Tone::quiet);
  return answer;
}

}  // namespace npuscope::api
