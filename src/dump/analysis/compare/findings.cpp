#include "dump/analysis/compare/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "dump/analysis/compare/evidence.h"
#include "dump/analysis/compare/judge.h"
#include "dump/analysis/compare/measure.h"
#include "dump/analysis/compare/pair_items.h"

namespace npuscope::dump {

namespace {

// The first ones may be explained by other ranks; of the rest, the worst are kept.
constexpr std::size_t kFirstSuspects = 8;
constexpr std::size_t kWorstEntries = 5;
constexpr std::size_t kMostLoneCalls = 100;

void choose_suspects(const Comparison& comparison, std::span<const EntryScore> scores,
                     CompareFindings& findings) {
  std::vector<std::uint32_t> suspects;
  std::vector<std::uint32_t> others;
  for (std::uint32_t position = 0; position < scores.size(); ++position) {
    if (scores[position].is_suspect) {
      suspects.push_back(position);
    } else if (scores[position].error > 0) {
      others.push_back(position);
    }
  }
  const auto keep_worst = [&](std::vector<std::uint32_t>& positions, std::size_t first) {
    const auto at = [&](std::size_t index) { return positions.begin() + std::min(index, positions.size()); };
    std::ranges::partial_sort(
        at(first), at(first + kWorstEntries), positions.end(), {},
        [&](std::uint32_t position) { return std::pair(-scores[position].score(), position); });
    positions.erase(at(first + kWorstEntries), positions.end());
  };
  keep_worst(suspects, kFirstSuspects);
  keep_worst(others, 0);
  std::ranges::sort(suspects);
  const std::vector<Family> families = families_of(comparison.target);
  for (const std::uint32_t position : suspects) {
    findings.suspects.push_back(describe_suspect(comparison, position, scores[position], families[position]));
  }
  for (const std::uint32_t position : others) {
    findings.closest.push_back(describe_suspect(comparison, position, scores[position], families[position]));
  }
}

void list_lone_calls(const Comparison& comparison, CompareFindings& findings) {
  const auto note = [&](const Dump& dump, const Entry& entry, bool is_targets) {
    if (findings.lone_counts[is_targets ? 0 : 1]++ >= kMostLoneCalls) return;
    findings.lone_calls.push_back(
        {std::string(dump.strings[entry.name]), dump.source_line(entry), is_targets, dump.step, dump.rank});
  };
  std::vector<bool> is_paired(comparison.golden.entries.size());
  for (std::size_t index = 0; index < comparison.partners.size(); ++index) {
    if (comparison.partners[index] == kNone) {
      note(comparison.target, comparison.target.entries[index], true);
    } else {
      is_paired[comparison.partners[index]] = true;
      ++findings.paired_entries;
    }
  }
  for (std::size_t index = 0; index < is_paired.size(); ++index) {
    if (!is_paired[index]) note(comparison.golden, comparison.golden.entries[index], false);
  }
}

void count_rows(const Comparison& comparison, CompareFindings& findings) {
  for (const Row& row : comparison.rows) {
    const Item& item = comparison.item_of(row);
    ++findings.rows_by_result[static_cast<std::size_t>(result_of(row))];
    if (item.kind != ItemKind::tensor || row.difference.basis == Basis::nothing) continue;
    ++findings.compared_tensors;
    if (row.difference.basis != Basis::value) findings.basis = std::max(findings.basis, row.difference.basis);
    if (findings.first_dtype_difference.empty() && differ_in_dtype(comparison, row)) {
      findings.first_dtype_difference = fmt::format(
          "{} ({} against {})", comparison.target.name_of(comparison.target.entries[row.entry], item),
          comparison.target.strings[item.dtype],
          comparison.golden.strings[comparison.partner_of(row)->dtype]);
    }
  }
}

std::vector<TracePoint> trace_of(const Dump& dump, std::span<const EntryScore> scores, std::size_t points) {
  std::vector<TracePoint> trace;
  if (points == 0) return trace;
  const std::size_t stretch = (scores.size() + points - 1) / points;
  for (std::size_t begin = 0; begin < scores.size(); begin += stretch) {
    const EntryScore& worst = *std::ranges::max_element(
        scores.subspan(begin, std::min(stretch, scores.size() - begin)), {}, [](const EntryScore& score) {
          return std::tuple(score.is_suspect, score.row != kNone, score.score());
        });
    if (worst.row == kNone) continue;
    const auto position = static_cast<std::uint32_t>(&worst - scores.data());
    const Entry& entry = dump.entries[position];
    trace.push_back({position, std::string(dump.strings[entry.name]),
                     std::string(dump.strings[entry.module_path]), worst.error, worst.allowed,
                     worst.is_suspect});
  }
  return trace;
}

}  // namespace

CompareFindings compare(Comparison& comparison, const Mapping& mapping, const Tolerances& tolerances,
                        std::size_t trace_points) {
  pair_items(comparison, mapping);
  measure_rows(comparison);
  Judgement judgement = judge(comparison, tolerances);

  CompareFindings findings;
  findings.step = comparison.target.step;
  findings.rank = comparison.target.rank;
  findings.exchanges = std::move(judgement.exchanges);
  choose_suspects(comparison, judgement.scores, findings);
  list_lone_calls(comparison, findings);
  count_rows(comparison, findings);
  findings.trace = trace_of(comparison.target, judgement.scores, trace_points);
  if (const auto position = judgement.first_bit_difference) {
    findings.first_bit_difference = comparison.target.strings[comparison.target.entries[*position].name];
  }
  return findings;
}

}  // namespace npuscope::dump
