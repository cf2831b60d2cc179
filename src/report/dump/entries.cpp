#include "report/dump/entries.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "dump/analysis/compare/verdict.h"
#include "dump/analysis/statistics.h"
#include "report/cells.h"
#include "report/dump/module_tree.h"

namespace npuscope::report {

namespace {

using dump::Comparison;
using dump::Dump;
using dump::Entry;
using dump::Item;

constexpr std::size_t kMostEntries = 120'000;
constexpr std::size_t kMostValues = 480'000;
constexpr std::size_t kMostBytes = 13'500'000;
constexpr std::size_t kBlockEntries = 2000;
constexpr int kErrorDigits = 3;

struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct Call {
  const Entry* entry = nullptr;
  std::uint32_t module = 0;
  std::string_view result;
  bool is_flagged = false;
  std::optional<double> error;
  std::vector<std::uint32_t> inputs;
};

Stretch stretch_around(const Dump& dump, std::size_t focus) {
  Stretch kept{std::min(focus, dump.entries.size()), std::min(focus, dump.entries.size())};
  std::size_t values = 0;
  while (kept.end - kept.begin < std::min(dump.entries.size(), kMostEntries) && values < kMostValues) {
    if (kept.end < dump.entries.size()) values += dump.entries[kept.end++].item_count;
    if (kept.begin > 0) values += dump.entries[--kept.begin].item_count;
  }
  return kept;
}

bool was_compared(const dump::Row& row) { return dump::result_of(row) != dump::Result::not_compared; }

Call compared_call(const Comparison& comparison, const Entry& entry) {
  Call call{&entry};
  std::optional<dump::Result> worst;
  for (const dump::Row& row : comparison.rows_of(entry)) {
    if (!was_compared(row)) continue;
    worst = std::max(worst, std::optional(dump::result_of(row)));
    if (comparison.item_of(row).role == dump::Role::output)
      call.error = std::max(call.error, std::optional<double>(row.difference.error));
  }
  if (call.error) call.error = rounded(*call.error, kErrorDigits);
  call.result = dump::kResultNames[static_cast<std::size_t>(worst.value_or(dump::Result::not_compared))];
  call.is_flagged = worst == dump::Result::error;
  return call;
}

Call lone_call(const Dump& dump, const Entry& entry) {
  const bool is_flagged =
      entry.overflowed || std::ranges::any_of(dump.items_of(entry), [&](const Item& item) {
        return item.role == dump::Role::output && non_finite_of(dump, item).any();
      });
  return {.entry = &entry, .result = is_flagged ? "not finite" : "", .is_flagged = is_flagged};
}

// A dump records no edges: an input is taken to come from the last operator that put out its like.
void link_calls(const Dump& dump, std::span<Call> calls) {
  HashMap<std::uint64_t, std::uint32_t> makers;
  for (Call& call : calls) {
    for (const Item& item : dump.items_of(*call.entry)) {
      if (item.kind != dump::ItemKind::tensor || !dump::to_real(item.statistics.max)) continue;
      const std::uint64_t print = fingerprint(item);
      if (item.role != dump::Role::output) {
        if (const auto maker = makers.find(print); maker != makers.end())
          call.inputs.push_back(maker->second);
      } else if (call.entry->kind != dump::EntryKind::module || !makers.contains(print)) {
        makers[print] = call.entry - dump.entries.data();
      }
    }
  }
}

Table call_table(const Dump& dump, std::vector<Call> calls, bool has_errors) {
  TableOf<Call> table("entries", "The calls, in the order in which they ran", std::move(calls));
  table
      .add({"position", "In execution order"},
           [&](const Call& call) { return call.entry - dump.entries.data(); })
      .add({"name", "The entry"}, [&](const Call& call) { return dump.strings[call.entry->name]; })
      .add({"result", "The worst of its values"}, &Call::result);
  if (has_errors) table.add({"error", "Of its worst output, over that output's scale"}, &Call::error);
  return table
      .add({"source", "The user's file and line"},
           [&](const Call& call) { return dump.source_line(*call.entry); })
      .add({"module", "Its row in the modules"}, &Call::module)
      .add({"inputs", "The positions of the calls that feed it"},
           [](const Call& call) { return fmt::format("{}", fmt::join(call.inputs, " ")); })
      .table();
}

struct Slot {
  std::size_t position = 0;
  std::size_t item = 0;
};

void add_golden(const Comparison& comparison, TableOf<Slot>& table) {
  const auto figure = [&](auto get) {
    return [&comparison, get](const Slot& slot) {
      const dump::Row& row = comparison.rows[slot.item];
      return was_compared(row) ? std::optional(rounded(get(row), kErrorDigits)) : std::nullopt;
    };
  };
  table
      .add({"golden", "The same in the golden run"},
           [&](const Slot& slot) {
             const Item* const partner = comparison.partner_of(comparison.rows[slot.item]);
             return partner == nullptr ? "" : summary_text(comparison.golden, *partner);
           })
      .add({"error", "Its distance from golden, over its scale"},
           figure([](const dump::Row& row) { return row.difference.error; }))
      .add({"allowed", "The error that is explained"},
           figure([](const dump::Row& row) { return row.allowed; }))
      .add({"result", "As in compare.csv"},
           [&](const Slot& slot) {
             return dump::kResultNames[static_cast<std::size_t>(dump::result_of(comparison.rows[slot.item]))];
           })
      .add({"why", "The reason for it"},
           [&](const Slot& slot) { return message_of(comparison, comparison.rows[slot.item]); });
}

Table value_table(const Dump& dump, const Comparison* comparison, Stretch block) {
  std::vector<Slot> slots;
  for (std::size_t position = block.begin; position < block.end; ++position) {
    const Entry& entry = dump.entries[position];
    for (std::size_t item = 0; item < entry.item_count; ++item)
      slots.push_back({position, entry.first_item + item});
  }
  const auto text = [&](StringId Item::* member) {
    return [&dump, member](const Slot& slot) { return dump.strings[dump.items[slot.item].*member]; };
  };
  TableOf<Slot> table("values", "The inputs, parameters and outputs", std::move(slots));
  table.add({"position", "Of its entry"}, &Slot::position)
      .add({"value", "Its place in the call"}, text(&Item::slot))
      .add({"dtype", "As the dump spells it"}, text(&Item::dtype))
      .add({"shape", "Of a tensor"}, text(&Item::shape))
      .add({comparison == nullptr ? "statistics" : "target", "Its statistics or value"},
           [&](const Slot& slot) { return summary_text(dump, dump.items[slot.item]); });
  if (comparison != nullptr) add_golden(*comparison, table);
  return table.table();
}

Value entry_facts(const Dump& dump, const Comparison* comparison, Stretch kept) {
  ModuleTree tree;
  std::vector<Call> calls;
  for (const Entry& entry : std::span(dump.entries).subspan(kept.begin, kept.end - kept.begin)) {
    Call& call = calls.emplace_back(comparison == nullptr ? lone_call(dump, entry)
                                                          : compared_call(*comparison, entry));
    call.module = tree.add(dump.strings[entry.module_path], call.is_flagged, call.error);
  }
  link_calls(dump, calls);
  return Value::Object{{"step", dump.step},
                       {"rank", dump.rank},
                       {"count", dump.entries.size()},
                       {"first", kept.begin},
                       {"block", kBlockEntries},
                       {"modules", tree.table()},
                       {"entries", call_table(dump, std::move(calls), comparison != nullptr)}};
}

std::string block_name(std::size_t block) { return fmt::format("values-{}", block); }

// How well values compress is known only afterwards. Those furthest from the focus go first.
void trim_blocks(Page& page, std::size_t count, std::size_t focus) {
  for (Stretch blocks{0, count}; blocks.end - blocks.begin > 1 && page.attached_bytes() > kMostBytes;)
    page.detach(block_name(focus - blocks.begin >= blocks.end - focus ? blocks.begin++ : --blocks.end));
}

}  // namespace

void attach_entries(Page& page, const Dump& dump, const Comparison* comparison, std::uint32_t focus) {
  const Stretch kept = stretch_around(dump, focus);
  const auto attach_block = [&](std::size_t begin, std::size_t end) {
    page.attach(block_name(begin / kBlockEntries),
                value_table(dump, comparison, {kept.begin + begin, kept.begin + end}));
  };
  parallel_invoke({[&] { page.attach("entries", entry_facts(dump, comparison, kept)); },
                   [&] { parallel_ranges(kept.end - kept.begin, kBlockEntries, attach_block); }});
  trim_blocks(page, (kept.end - kept.begin + kBlockEntries - 1) / kBlockEntries,
              (focus - kept.begin) / kBlockEntries);
}

}  // namespace npuscope::report
