#include "api/compare_summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace npuscope::api {

namespace {

using dump::CompareFindings;
using dump::LoneCall;
using dump::TracePoint;

constexpr std::size_t kClosestShown = 5;
constexpr std::size_t kLoneCallsShown = 6;
constexpr std::size_t kLoneCallsListed = 1000;
constexpr std::array<std::string_view, 5> kBasisNames = {"nothing", "checksums", "statistics", "sketches",
                                                         "tensors"};

CompareFindings total_of(std::span<const CompareFindings> units) {
  CompareFindings total;
  for (const CompareFindings& unit : units) {
    total.closest.insert(total.closest.end(), unit.closest.begin(), unit.closest.end());
    std::ranges::stable_sort(total.closest, std::greater(), &dump::Suspect::score);
    total.closest.resize(std::min(total.closest.size(), kClosestShown));
    if (total.lone_calls.size() < kLoneCallsListed) {
      total.lone_calls.insert(total.lone_calls.end(), unit.lone_calls.begin(), unit.lone_calls.end());
    }
    total.paired_entries += unit.paired_entries;
    std::ranges::transform(total.lone_counts, unit.lone_counts, total.lone_counts.begin(), std::plus());
    std::ranges::transform(total.rows_by_result, unit.rows_by_result, total.rows_by_result.begin(),
                           std::plus());
    total.basis = std::max(total.basis, unit.basis);
    if (total.first_bit_difference.empty()) total.first_bit_difference = unit.first_bit_difference;
    if (total.first_dtype_difference.empty()) total.first_dtype_difference = unit.first_dtype_difference;
  }
  return total;
}

Table lone_call_table(std::vector<LoneCall> calls) {
  return TableOf<LoneCall>("unmatched", "The first of the calls that only one run made", std::move(calls))
      .add({"only_in", "target or golden"},
           [](const LoneCall& call) { return call.is_targets ? "target" : "golden"; })
      .add({"name", "The entry"}, &LoneCall::name)
      .add({"step", "Its step"}, &LoneCall::step)
      .add({"rank", "Its rank"}, &LoneCall::rank)
      .add({"source", "The user's file and line"}, &LoneCall::source)
      .table();
}

Table trace_table(std::vector<TracePoint> trace) {
  return TableOf<TracePoint>("trace", "The error along one rank's step", std::move(trace))
      .add({"position", "In execution order"}, &TracePoint::position)
      .add({"name", "The entry"}, &TracePoint::name)
      .add({"module", "The module around it"}, &TracePoint::module_path)
      .add({"error", "Of its worst output, over that output's scale"}, &TracePoint::error)
      .add({"allowed", "The error that is explained"}, &TracePoint::allowed)
      .add({"suspect", "Whether it is not explained"}, &TracePoint::is_suspect)
      .table();
}

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

void report_counts(const CompareFindings& total, std::size_t dumps, Answer& answer) {
  Value rows;
  std::vector<std::string> results;
  for (std::size_t result = 0; result < dump::kResultNames.size(); ++result) {
    std::string key(dump::kResultNames[result]);
    const std::size_t count = total.rows_by_result[result];
    if (count > 0) results.push_back(fmt::format("{} {}", with_thousands(count), key));
    std::ranges::replace(key, ' ', '_');
    rows.set(key, count);
  }
  const std::string_view basis = kBasisNames[static_cast<std::size_t>(total.basis)];
  answer.facts.set("compared_by", basis)
      .set("dumps", dumps)
      .set("entries", Value()
                          .set("paired", total.paired_entries)
                          .set("only_in_target", total.lone_counts[0])
                          .set("only_in_golden", total.lone_counts[1]))
      .set("rows", rows)
      .set("first_bit_difference", text_or_null(total.first_bit_difference))
      .set("first_dtype_difference", text_or_null(total.first_dtype_difference));
  answer.say("");
  answer.say(fmt::format("Compared {} in {} by their {}. Rows: {}.", counted(total.paired_entries, "call"),
                         counted(dumps, "dump pair"), basis, fmt::join(results, ", ")),
             Tone::quiet);
  if (!total.first_dtype_difference.empty()) {
    answer.say(fmt::format("The dtypes first differ at {}.", total.first_dtype_difference), Tone::quiet);
  }
  if (!total.first_bit_difference.empty()) {
    answer.say(fmt::format("The checksums first differ at {}.", total.first_bit_difference), Tone::warning);
  }
}

}  // namespace

void summarise_comparison(std::span<const CompareFindings> units, const Suspects& suspects, Answer& answer) {
  const CompareFindings total = total_of(units);
  const Table closest =
      suspect_table("closest", "The explained entries that came closest to their limit", total.closest);
  if (!suspects.origin) {
    answer.say("No origin: rounding explains every difference in what was compared.", Tone::good);
    if (!total.closest.empty()) {
      answer.say("Closest to the limit", Tone::heading);
      show_suspects(closest, units.front().rank != units.back().rank, answer);
    }
  }
  const Table lone_calls = lone_call_table(total.lone_calls);
  if (!total.lone_calls.empty()) {
    answer.say(fmt::format("Calls that only one run made: {} in the target, {} in golden",
                           with_thousands(total.lone_counts[0]), with_thousands(total.lone_counts[1])),
               Tone::heading);
    answer.show(lone_calls.head(kLoneCallsShown, {"only_in", "name", "source"}));
    if (std::min(total.lone_counts[0], total.lone_counts[1]) > total.paired_entries) {
      answer.say(
          "Most calls have no partner. If the runs name them differently, try --fuzzy or a mapping file.",
          Tone::warning);
    }
  }
  answer.facts.set("closest", closest).set("unmatched", lone_calls);
  report_counts(total, units.size(), answer);

  const auto traced = std::ranges::find_if(units, [&](const CompareFindings& unit) {
    return !suspects.origin || (unit.step == suspects.origin->step && unit.rank == suspects.origin->rank);
  });
  if (!traced->trace.empty()) answer.facts.set("trace", trace_table(traced->trace));
}

}  // namespace npuscope::api
