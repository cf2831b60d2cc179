#include "api/advise.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "api/workbook.h"
#include "base/text.h"
#include "profile/advice/findings.h"
#include "profile/advice/pipes.h"
#include "profile/analysis/cluster/cluster.h"

namespace npuscope::api {

namespace {

using profile::advice::Advice;
using profile::advice::Finding;
using profile::advice::RankAdvice;
using profile::advice::time_text;

constexpr std::size_t kPageWidth = 100;
constexpr std::size_t kMinorFindingsShown = 5;

profile::ReadOptions read_options() {
  profile::ReadOptions options{.communication = true, .host = true};
  const auto want = [&](const auto& names) {
    options.counter_names.insert(options.counter_names.end(), names.begin(), names.end());
  };
  want(profile::advice::kCubeCounters);
  want(profile::advice::kVectorCounters);
  want(profile::advice::kMemoryCounters);
  return options;
}

double percent_of(Nanos part, Nanos whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<Nanos>(whole, 1));
}

Table table_of(std::string name, std::string meaning, std::vector<Finding> findings, Nanos step) {
  return TableOf<Finding>(std::move(name), std::move(meaning), std::move(findings))
      .add({"kind", "The rule that found it"}, &Finding::kind)
      .add({"saving_ms", "An estimate of what fixing it could save of a step", "ms"},
           [](const Finding& row) { return to_ms(row.saving); })
      .add({"saving_percent", "That as a share of the step", "%", 2},
           [step](const Finding& row) { return percent_of(row.saving, step); })
      .add({"rank", "The rank on which it is worst; none if it concerns the whole job"}, &Finding::rank)
      .add({"evidence", "What the profile shows"}, &Finding::evidence)
      .add({"remedy", "What to try"}, &Finding::remedy)
      .table();
}

std::string indented(std::string_view paragraph) {
  constexpr std::string_view kIndent = "  ";
  std::string text(kIndent);
  std::size_t line_start = 0;
  for (const std::string_view word : split(paragraph, ' ')) {
    if (text.size() - line_start + word.size() >= kPageWidth) {
      line_start = text.size() + 1;
      text.append("\n").append(kIndent);
    }
    text.append(" ").append(word);
  }
  return text;
}

std::vector<std::string> notes_on(const std::vector<RankAdvice>& ranks) {
  std::map<std::string_view, std::size_t> counts;
  for (const RankAdvice& rank : ranks) {
    for (const std::string_view spot : rank.blind_spots) ++counts[spot];
  }
  std::vector<std::string> notes;
  notes.reserve(counts.size());
  for (const auto& [spot, count] : counts) {
    notes.push_back(count == ranks.size() ? std::string(spot)
                                          : fmt::format("{} of {} ranks: {}", count, ranks.size(), spot));
  }
  return notes;
}

void say_findings(Answer& answer, const Advice& advice, bool names_ranks) {
  int place = 0;
  for (const Finding& finding : advice.findings) {
    answer.say(fmt::format("{}. {}: up to {} ({:.1f}%)", ++place, finding.kind, time_text(finding.saving),
                           percent_of(finding.saving, advice.step.span)),
               Tone::heading);
    answer.say(
        indented((names_ranks && finding.rank ? fmt::format("Worst on rank {}. ", *finding.rank) : "") +
                 finding.evidence));
    answer.say(indented(fmt::format("Remedy: {}", finding.remedy)), Tone::good);
  }
  std::vector<std::string> minor;
  for (const Finding& finding : advice.minor_findings) {
    if (minor.size() < kMinorFindingsShown)
      minor.push_back(fmt::format("{} {}", finding.kind, time_text(finding.saving)));
  }
  if (!minor.empty())
    answer.say(fmt::format("\nToo small to act on: {}.", fmt::join(minor, ", ")), Tone::quiet);
}

using RankFacts = std::pair<RankAdvice, profile::RankSummary>;

RankFacts examine(profile::Profile& profile, std::optional<std::int64_t> step) {
  RankAdvice advice = profile::advice::advise_rank(profile::ChosenSteps(profile, step));
  return {std::move(advice), profile::summarise_rank(profile)};
}

void conclude(std::span<RankFacts> facts, const AdviseOptions& options, Answer& answer) {
  std::vector<RankAdvice> ranks;
  std::vector<profile::RankSummary> summaries;
  for (auto& [advice, summary] : facts) {
    ranks.push_back(std::move(advice));
    summaries.push_back(std::move(summary));
  }
  const profile::Cluster cluster(std::move(summaries), options.profiles.step, answer.losses);
  const Advice advice = advise_job(ranks, profile::advice::find_stragglers(cluster));

  const profile::TimeSplit& step = advice.step;
  const std::size_t steps = std::ranges::max_element(ranks, {}, &RankAdvice::steps)->steps;
  Nanos saving = 0;
  for (const Finding& finding : advice.findings) saving += finding.saving;
  const std::vector<Table> tables = {
      table_of("findings", "What to fix, best first", advice.findings, step.span),
      table_of("minor_findings", "What would save too little to act on", advice.minor_findings, step.span)};
  const std::vector<std::string> notes = notes_on(ranks);
  answer.facts.set("ranks", ranks.size())
      .set("steps", steps)
      .set("step_ms", to_ms(step.span))
      .set("computing_ms", to_ms(step.computing))
      .set("exposed_communication_ms", to_ms(step.exposed))
      .set("free_ms", to_ms(step.free))
      .set("saving_ms", to_ms(saving));
  for (const Table& table : tables) answer.facts.set(table.name(), table);
  answer.facts.set("notes", notes);

  if (advice.findings.empty()) {
    answer.say(fmt::format("Nothing stands out in a step of {}.", time_text(step.span)), Tone::good);
  } else {
    answer.say(
        fmt::format("{} could save up to {} of a step of {}.", counted(advice.findings.size(), "finding"),
                    time_text(saving), time_text(step.span)),
        Tone::warning);
  }
  answer.say(fmt::format("Computing {}, exposed communication {}, free {} (mean of {} on {}).",
                         time_text(step.computing), time_text(step.exposed), time_text(step.free),
                         counted(steps, "step"), counted(ranks.size(), "rank")),
             Tone::quiet);
  say_findings(answer, advice, ranks.size() > 1);
  if (!notes.empty()) answer.say(fmt::format("\n{}", fmt::join(notes, "\n")), Tone::quiet);
  write_workbook(answer, options.output, tables);
}

}  // namespace

Answer advise(const AdviseOptions& options) {
  require_workbook_name(options.output);
  Answer answer;
  std::vector<RankFacts> facts =
      summarise_ranks(options.profiles, read_options(), answer.losses,
                      [&](profile::Profile& profile) { return examine(profile, options.profiles.step); });
  conclude(facts, options, answer);
  return answer;
}

Answer advise(const AdviseOptions& options, profile::Profile& only_rank) {
  Answer answer;
  RankFacts facts = examine(only_rank, options.profiles.step);
  conclude({&facts, 1}, options, answer);
  return answer;
}

}  // namespace npuscope::api
