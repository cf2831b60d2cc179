#include "api/suspects.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/text.h"

namespace npuscope::api {

namespace {

using dump::Cause;
using dump::Evidence;
using dump::Suspect;

constexpr std::size_t kFurtherSuspects = 5;
constexpr std::size_t kValuesShown = 12;

std::optional<double> short_number(std::optional<double> number) {
  return number ? parse_number<double>(fmt::format("{:.3g}", *number)) : std::nullopt;
}

bool is_comparison(const Suspect& suspect) { return !suspect.golden_name.empty(); }

std::string source_of(const Suspect& suspect) {
  return suspect.line ? fmt::format("{}:{}", suspect.file, *suspect.line) : "";
}

Table evidence_table(const Suspect& suspect, std::vector<Evidence> values) {
  TableOf<Evidence> table("evidence", "The values of the entry", std::move(values));
  table.add({"value", "Its place in the call"}, &Evidence::slot)
      .add({"dtype", "As the dump spells it"}, &Evidence::dtype)
      .add({"shape", "Of a tensor"}, &Evidence::shape);
  if (is_comparison(suspect)) {
    table
        .add({.name = "error", .meaning = "Its distance from golden, over its scale", .missing_text = ""},
             [](const Evidence& value) { return short_number(value.error); })
        .add({.name = "allowed", .meaning = "The error that is explained", .missing_text = ""},
             [](const Evidence& value) { return short_number(value.allowed); });
  }
  table.add({"target", "Its statistics or value"}, &Evidence::target);
  if (is_comparison(suspect)) table.add({"golden", "The same in the golden run"}, &Evidence::golden);
  return table
      .add({.name = "cause", .meaning = "What kind of cause it is, if it is one", .missing_text = ""},
           [](const Evidence& value) {
             return value.cause ? std::optional(cause_name(*value.cause)) : std::nullopt;
           })
      .table();
}

Value origin_facts(const Suspects& suspects) {
  const Suspect& origin = *suspects.origin;
  std::vector<std::string> causes;
  for (const Evidence& value : origin.evidence) {
    if (value.cause) causes.push_back(value.slot);
  }
  Value facts;
  facts.set("name", origin.name)
      .set("rank", origin.rank)
      .set("step", origin.step)
      .set("position", origin.position)
      .set("other_ranks", suspects.other_ranks)
      .set("cause", cause_name(origin.cause()))
      .set("causes", causes)
      .set("symptom", origin.symptom)
      .set("explanation", cause_sentence(origin))
      .set("hints", origin.hints)
      .set("module", origin.module_path)
      .set("file", origin.file)
      .set("line", origin.line)
      .set("code", origin.code)
      .set("stack", origin.stack);
  if (is_comparison(origin)) {
    facts.set("golden_name", origin.golden_name)
        .set("error", origin.error)
        .set("allowed", origin.allowed)
        .set("score", origin.score());
  }
  return facts.set("evidence", evidence_table(origin, origin.evidence));
}

void say_origin(const Suspects& suspects, std::string_view headline, Answer& answer) {
  const Suspect& origin = *suspects.origin;
  std::vector<std::string> place;
  if (origin.step) place.push_back(fmt::format("step {}", *origin.step));
  if (origin.rank) place.push_back(fmt::format("rank {}", *origin.rank));
  if (!suspects.other_ranks.empty())
    place.push_back("and on " + counted(suspects.other_ranks.size(), "more rank"));
  answer.say(fmt::format("{} {}{}", headline, origin.name,
                         place.empty() ? "" : fmt::format(" ({})", fmt::join(place, ", "))),
             Tone::bad);
  answer.say("  " + cause_sentence(origin));
  answer.say("  Evidence: " + origin.symptom);
  if (!origin.module_path.empty()) answer.say("  Module:   " + origin.module_path);
  if (origin.line) answer.say("  Source:   " + source_of(origin));
  if (!origin.code.empty()) answer.say("            " + origin.code);
  if (is_comparison(origin) && origin.golden_name != origin.name)
    answer.say("  Golden:   " + origin.golden_name);
  for (const std::string& hint : origin.hints) answer.say("  " + hint, Tone::warning);

  std::vector<Evidence> shown;
  for (const Evidence& value : origin.evidence) {
    const bool matters = value.cause || value.role == dump::Role::output;
    if (matters || (!value.shape.empty() && origin.evidence.size() <= 2 * kValuesShown))
      shown.push_back(value);
  }
  answer.say("");
  answer.show(evidence_table(origin, std::move(shown)).head(kValuesShown));
}

}  // namespace

Suspects rank_suspects(std::span<const dump::RankFindings* const> units) {
  Suspects ranked;
  for (std::size_t first = 0, last = 0; first < units.size() && !ranked.origin; first = last) {
    while (last < units.size() && units[last]->step == units[first]->step) ++last;
    std::set<std::string> names;
    for (Suspect& suspect : dump::in_causal_order(units.subspan(first, last - first))) {
      if (names.insert(suspect.name).second) {
        (ranked.origin ? ranked.further.emplace_back() : ranked.origin.emplace()) = std::move(suspect);
      } else if (suspect.name == ranked.origin->name && suspect.rank) {
        ranked.other_ranks.push_back(*suspect.rank);
      }
    }
  }
  std::ranges::stable_sort(ranked.further, std::greater(), &Suspect::score);
  ranked.further.resize(std::min(ranked.further.size(), kFurtherSuspects));
  return ranked;
}

void report_suspects(const Suspects& suspects, std::string_view headline, Answer& answer) {
  const Table further = suspect_table("suspects", "Other entries that are not explained", suspects.further);
  answer.is_finding = suspects.origin.has_value();
  answer.facts.set("origin", suspects.origin ? origin_facts(suspects) : Value()).set("suspects", further);
  if (!suspects.origin) return;
  say_origin(suspects, headline, answer);
  if (suspects.further.empty()) return;
  answer.say("Further suspects", Tone::heading);
  show_suspects(
      further,
      std::ranges::any_of(suspects.further,
                          [&](const Suspect& suspect) { return suspect.rank != suspects.origin->rank; }),
      answer);
}

Table suspect_table(std::string name, std::string meaning, std::vector<Suspect> suspects) {
  const bool has_errors = std::ranges::all_of(suspects, is_comparison);
  TableOf<Suspect> table(std::move(name), std::move(meaning), std::move(suspects));
  table.add({"name", "The entry"}, &Suspect::name)
      .add({"step", "Its step"}, &Suspect::step)
      .add({"rank", "Its rank"}, &Suspect::rank);
  if (has_errors) {
    table
        .add({"error", "Of its worst output, over that output's scale"},
             [](const Suspect& suspect) { return short_number(suspect.error); })
        .add({"allowed", "The error that is explained"},
             [](const Suspect& suspect) { return short_number(suspect.allowed); });
  }
  return table
      .add({"cause", "operator, argument, weight or input"},
           [](const Suspect& suspect) { return cause_name(suspect.cause()); })
      .add({"symptom", "What is wrong"}, &Suspect::symptom)
      .add({"module", "The module around it"}, &Suspect::module_path)
      .add({"source", "The user's file and line"}, source_of)
      .table();
}

void show_suspects(const Table& suspects, bool has_ranks, Answer& answer) {
  std::vector<std::string_view> shown;
  for (const Column& column : suspects.columns()) {
    const std::string_view name = column.name;
    if (name == "name" || name == "error" || name == "allowed" || name == "source" ||
        (has_ranks && name == "rank")) {
      shown.push_back(name);
    }
  }
  answer.show(suspects.head(suspects.row_count(), shown));
}

std::string cause_sentence(const Suspect& suspect) {
  std::vector<std::string> causes;
  for (const Evidence& value : suspect.evidence) {
    if (!value.cause || causes.size() == kValuesShown) continue;
    const bool has_values = value.cause == Cause::argument && is_comparison(suspect);
    causes.push_back(fmt::format(
        "{} ({}{})", value.slot, value.cause == Cause::input ? "tensor" : cause_name(*value.cause),
        has_values ? fmt::format(": {} against {}", value.target, value.golden) : ""));
  }
  if (causes.empty() &&
      std::ranges::all_of(suspect.evidence,
                          [](const Evidence& value) { return value.role == dump::Role::output; }) &&
      !suspect.evidence.empty()) {
    return "It has no recorded inputs. If it is data, a weight or a constant, look at where that comes from.";
  }
  if (causes.empty()) return "The operator itself is the cause: its inputs do not explain its outputs.";
  const bool comes_from_unseen = suspect.cause() == Cause::input && suspect.hints.empty();
  return fmt::format("The cause is what it was given: {}.{}", fmt::join(causes, " and "),
                     comes_from_unseen ? " Look at the data, or at unrecorded code before this call." : "");
}

}  // namespace npuscope::api
