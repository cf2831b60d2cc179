#include "dump/analysis/compare/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "dump/analysis/statistics.h"

namespace npuscope::dump {

namespace {

constexpr std::uint32_t kFurthestMaker = 64;
// The error of a float32 product whose factors were rounded to 11 or 8 bits.
constexpr double kLeastReducedPrecision = 5e-5;
constexpr double kMostReducedPrecision = 1e-2;

std::string symptom_of(const Comparison& comparison, const EntryScore& score) {
  const Row& row = comparison.rows[score.row];
  const Item& item = comparison.item_of(row);
  const Difference& difference = row.difference;
  const std::string_view slot = comparison.target.strings[item.slot];
  if (difference.mismatch == Mismatch::non_finite)
    return fmt::format("{} differs in its NaNs or infinities", slot);
  if (difference.mismatch != Mismatch::none) {
    return fmt::format("{} has the shape {} against {}", slot, comparison.target.strings[item.shape],
                       comparison.golden.strings[comparison.partner_of(row)->shape]);
  }
  if (score.is_suspect && score.score() <= 1)
    return fmt::format("{} is the first whose checksum differs", slot);
  const std::string_view part = !score.is_shift                                           ? ""
                                : std::abs(difference.gain) > std::abs(difference.offset) ? "the norm of "
                                                                                          : "the mean of ";
  return fmt::format("{}{} is off by {:.2g} of its scale, where {:.2g} is explained", part, slot, score.error,
                     score.allowed);
}

bool takes_several_tensors(const Dump& dump, const Entry& entry) {
  return std::ranges::count_if(dump.items_of(entry), [](const Item& item) {
           return item.kind == ItemKind::tensor && item.role != Role::output;
         }) > 1;
}

// Of the calls just before an entry that only one run made, the last that put out `input`.
std::optional<std::string_view> lone_maker(const Dump& dump, std::uint32_t position, const Item& input,
                                           const std::function<bool(std::uint32_t)>& is_lone) {
  for (std::uint32_t back = 1; back <= std::min(position, kFurthestMaker); ++back) {
    const std::uint32_t before = position - back;
    for (const Item& item : dump.items_of(dump.entries[before])) {
      if (item.role == Role::output && fingerprint(item) == fingerprint(input) && is_lone(before)) {
        return dump.strings[dump.entries[before].name];
      }
    }
  }
  return std::nullopt;
}

void name_lone_makers(const Comparison& comparison, const Row& input, std::vector<std::string>& hints) {
  const std::string_view slot = comparison.target.strings[comparison.item_of(input).slot];
  const std::vector<std::uint32_t>& partners = comparison.partners;
  if (const auto maker = lone_maker(comparison.target, input.entry, comparison.item_of(input),
                                    [&](std::uint32_t entry) { return partners[entry] == kNone; })) {
    hints.push_back(fmt::format("{} comes from {}, a call that only the target made.", slot, *maker));
  }
  if (const auto maker =
          lone_maker(comparison.golden, input.golden_entry, *comparison.partner_of(input),
                     [&](std::uint32_t entry) { return std::ranges::count(partners, entry) == 0; })) {
    hints.push_back(fmt::format("Golden's {} comes from {}, a call that only it made.", slot, *maker));
  }
}

std::vector<std::string> hints_for(const Comparison& comparison, const Entry& entry, const EntryScore& score,
                                   Family family) {
  const Difference& output = comparison.rows[score.row].difference;
  std::vector<std::string> hints;
  if (family == Family::random) {
    hints.emplace_back("It draws random numbers, which differ between devices: turn it off in both runs.");
  }
  if (family == Family::contraction && output.roundoff < kLeastReducedPrecision &&
      output.error > kLeastReducedPrecision && output.error < kMostReducedPrecision) {
    hints.push_back(fmt::format(
        "TF32, HF32 or a 16-bit kernel gives an error of this size. If that is meant, add --tolerance "
        "{}=1e-2.",
        comparison.target.strings[entry.op].substr(comparison.target.strings[entry.op].rfind('.') + 1)));
  }
  if (output.basis == Basis::statistics && !output.bits_equal && output.mismatch == Mismatch::none &&
      output.error > kMostReducedPrecision && output.least_gain * output.most_gain <= 0 &&
      takes_several_tensors(comparison.target, entry)) {
    hints.emplace_back("Statistics cannot see elements that changed places in an input; a tensor dump can.");
  }
  return hints;
}

}  // namespace

Suspect describe_suspect(const Comparison& comparison, std::uint32_t position, const EntryScore& score,
                         Family family) {
  const Entry& entry = comparison.target.entries[position];
  const Dump& golden = comparison.golden;
  Suspect suspect = describe_entry(comparison.target, position);
  suspect.golden_name = golden.strings[golden.entries[comparison.partners[position]].name];
  suspect.symptom = symptom_of(comparison, score);
  suspect.error = score.error;
  suspect.allowed = score.allowed;
  auto evidence = suspect.evidence.begin();
  for (const Row& row : comparison.rows_of(entry)) {
    Evidence& value = *evidence++;
    const Item* const other = comparison.partner_of(row);
    if (other == nullptr) continue;
    value.golden = summary_text(golden, *other);
    const bool is_worst = &row == &comparison.rows[score.row];
    value.error = is_worst ? score.error : row.difference.error;
    value.allowed = is_worst ? score.allowed : row.allowed;
    if (row.reason == Reason::cause)
      value.cause = cause_of(comparison.target, entry, comparison.item_of(row));
    if (value.cause == Cause::input && suspect.hints.empty())
      name_lone_makers(comparison, row, suspect.hints);
  }
  if (score.is_suspect && suspect.cause() == Cause::computation) {
    suspect.hints = hints_for(comparison, entry, score, family);
  }
  return suspect;
}

}  // namespace npuscope::dump
