#include "dump/analysis/overflow.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "dump/analysis/statistics.h"

namespace npuscope::dump {

namespace {

constexpr std::size_t kMostSuspects = 5;
// A tensor that also has larger values than this is about to overflow rather than masked.
constexpr double kLargestScore = 1e4;

bool is_float(const Dump& dump, const Item& item) {
  return item.kind == ItemKind::tensor || dump.strings[item.dtype].starts_with("float");
}

bool is_mask_of_lowest(const Item& item) {
  return is_lowest_float(item.kind == ItemKind::tensor ? item.statistics.min : item.statistics.max) &&
         to_real(item.statistics.max) < kLargestScore;
}

std::string_view describe(NonFinite values) {
  if (values.nan) return "NaN";
  return values.positive && values.negative ? "+inf and -inf" : values.positive ? "+inf" : "-inf";
}

class OverflowSearch {
 public:
  explicit OverflowSearch(const Dump& dump) : dump_(dump), families_(families_of(dump)) {}

  OverflowFindings run() {
    findings_.step = dump_.step;
    findings_.rank = dump_.rank;
    findings_.entries = dump_.entries.size();
    findings_.exchanges = exchanges_of(dump_, families_);
    for (std::uint32_t position = 0; position < dump_.entries.size(); ++position) examine(position);
    for (Exchange& exchange : findings_.exchanges) {
      const Entry& entry = dump_.entries[exchange.position];
      if (std::ranges::any_of(dump_.items_of(entry),
                              [&](const Item& item) { return is_bad_input(entry, item); }))
        exchange.error = 1;
    }
    return std::move(findings_);
  }

 private:
  // What a call's outputs may hold without its being at fault.
  NonFinite intended_by(const Entry& entry, Family family) const {
    NonFinite intended;
    if (family == Family::uninitialised) return {true, true, true};
    for (const Item& item : dump_.items_of(entry)) {
      if (item.role == Role::output || !is_float(dump_, item)) continue;
      const NonFinite values = non_finite_of(dump_, item);
      // Any negative score pushes the lowest finite value over the edge.
      if (is_mask_of_lowest(item)) intended.negative |= findings_.suspects.empty();
      if (!values.any()) continue;
      const bool is_buffer = findings_.suspects.empty() && dump_.strings[item.slot] == "input.0" &&
                             (family == Family::writer || family == Family::mover);
      if (is_buffer && !is_late_in_place(entry, item)) return {true, true, true};
      if (is_harmless(item)) {
        intended = {intended.nan || values.nan, intended.positive || values.positive,
                    intended.negative || values.negative};
      }
    }
    return intended;
  }

  // An argument, or a mask or buffer seen before. An unknown tensor with -inf alone is taken as a mask.
  bool is_harmless(const Item& item) const {
    if (item.kind != ItemKind::tensor || masks_.contains(fingerprint(item))) return true;
    return non_finite_of(dump_, item) == NonFinite{.negative = true} && !spoiled_.contains(fingerprint(item));
  }

  bool is_late_in_place(const Entry& entry, const Item& item) const {
    const std::string_view op = dump_.strings[entry.op];
    if (!dump_.inputs_measured_late) return false;
    // A graph's optimisers update their weight and its moments.
    if (op.starts_with("Apply") || op.starts_with("Assign") || op.starts_with("Adam")) {
      return findings_.affected <= 1;
    }
    return dump_.strings[item.slot] == "input.0" &&
           ((op.ends_with('_') && !op.ends_with("__")) || op.starts_with("Tensor.__i"));
  }

  bool is_accident(const Item& output, NonFinite intended) const {
    const NonFinite values = non_finite_of(dump_, output);
    // A mask to be added holds 0 and -inf; that of a module is known from the call inside it.
    const bool is_mask = values == NonFinite{.negative = true} && to_real(output.statistics.max) == 0.0;
    if (is_mask || (!values.nan && masks_.contains(fingerprint(output)))) return false;
    return (values.nan && !intended.nan) || (values.positive && !intended.positive) ||
           (values.negative && !intended.negative);
  }

  void examine(std::uint32_t position) {
    const Entry& entry = dump_.entries[position];
    const Item* accident = nullptr;
    bool is_deliberate = false;
    bool has_statistics = false;
    for (const Item& item : dump_.items_of(entry)) {
      has_statistics |= item.kind == ItemKind::tensor && to_real(item.statistics.max).has_value();
      if (item.role != Role::output || !is_float(dump_, item) || !non_finite_of(dump_, item).any()) continue;
      const bool is_spoiled = is_accident(item, intended_by(entry, families_[position]));
      (is_spoiled ? spoiled_ : masks_).insert(fingerprint(item));
      if (is_spoiled && accident == nullptr) accident = &item;
      is_deliberate |= !is_spoiled;
    }
    findings_.examined += has_statistics || entry.overflowed ? 1 : 0;
    if (accident != nullptr || entry.overflowed) {
      ++findings_.affected;
      if (findings_.suspects.size() < kMostSuspects) report(position, accident);
    } else if (is_deliberate && findings_.suspects.empty()) {
      ++findings_.deliberate;
    }
  }

  bool is_bad_input(const Entry& entry, const Item& item) const {
    return item.role != Role::output && non_finite_of(dump_, item).any() && !is_harmless(item) &&
           !is_late_in_place(entry, item);
  }

  void report(std::uint32_t position, const Item* accident) {
    const Entry& entry = dump_.entries[position];
    const std::span<const Item> items = dump_.items_of(entry);
    if (!findings_.suspects.empty()) {
      // These also depend on values that are not among their inputs.
      if (entry.kind != EntryKind::op || entry.phase != Phase::forward) return;
      if (std::ranges::any_of(items, [&](const Item& item) { return is_bad_input(entry, item); })) return;
    }
    Suspect& suspect = findings_.suspects.emplace_back(describe_entry(dump_, position));
    suspect.symptom = accident == nullptr ? "the device reported an overflow"
                                          : fmt::format("{} holds {}", dump_.strings[accident->slot],
                                                        describe(non_finite_of(dump_, *accident)));
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (is_bad_input(entry, items[index]))
        suspect.evidence[index].cause = cause_of(dump_, entry, items[index]);
    }
  }

  const Dump& dump_;
  std::vector<Family> families_;
  // The fingerprints of outputs that are not finite: on purpose, and by accident.
  std::unordered_set<std::uint64_t> masks_;
  std::unordered_set<std::uint64_t> spoiled_;
  OverflowFindings findings_;
};

}  // namespace

OverflowFindings find_overflows(const Dump& dump) { return OverflowSearch(dump).run(); }

}  // namespace npuscope::dump
