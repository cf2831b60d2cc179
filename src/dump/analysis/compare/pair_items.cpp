#include "dump/analysis/compare/pair_items.h"

#include <algorithm>

#include "dump/analysis/compare/align.h"

namespace npuscope::dump {

namespace {

struct Place {
  std::uint32_t entry = kNone;
  std::uint32_t item = kNone;
};

// Entries and rows by name; a row under both of its names.
HashMap<std::string, Place> places_by_name(const Dump& dump) {
  HashMap<std::string, Place> places;
  for (std::uint32_t index = 0; index < dump.entries.size(); ++index) {
    const Entry& entry = dump.entries[index];
    places[std::string(dump.strings[entry.name])] = {index, kNone};
    for (std::uint32_t item = entry.first_item; item < entry.first_item + entry.item_count; ++item) {
      places[dump.name_of(entry, dump.items[item])] = {index, item};
      places[row_name(dump, entry, dump.items[item])] = {index, item};
    }
  }
  return places;
}

class ItemPairer {
 public:
  ItemPairer(Comparison& comparison, const Mapping& mapping)
      : comparison_(comparison), target_(comparison.target), golden_(comparison.golden), mapping_(mapping) {}

  void run() {
    comparison_.partners = align_entries(target_, golden_, mapping_);
    comparison_.rows.resize(target_.items.size());
    const std::vector<std::array<Place, 2>> named = named_pairs();
    for (const auto& [own, other] : named) {
      if (own.item == kNone || comparison_.partners[own.entry] == kNone)
        comparison_.partners[own.entry] = other.entry;
    }
    for (std::uint32_t index = 0; index < target_.entries.size(); ++index) pair_entry(index);
    for (const auto& [own, other] : named) {
      if (own.item != kNone) comparison_.rows[own.item] = {own.entry, other.entry, other.item};
    }
  }

 private:
  // A name that golden lacks, such as "N/A", leaves the row without a partner.
  std::vector<std::array<Place, 2>> named_pairs() const {
    std::vector<std::array<Place, 2>> pairs;
    if (mapping_.data.empty()) return pairs;
    auto in_target = places_by_name(target_);
    auto in_golden = places_by_name(golden_);
    for (const auto& [own, other] : mapping_.data) {
      if (in_target.contains(own)) pairs.push_back({in_target[own], in_golden[other]});
    }
    return pairs;
  }

  void pair_entry(std::uint32_t index) {
    const Entry& entry = target_.entries[index];
    const std::uint32_t partner = comparison_.partners[index];
    const std::span<Row> rows = std::span(comparison_.rows).subspan(entry.first_item, entry.item_count);
    for (Row& row : rows) row = {.entry = index, .golden_entry = partner};
    if (partner == kNone) return;

    const Entry& other = golden_.entries[partner];
    const std::span<const Item> others = golden_.items_of(other);
    HashMap<std::string_view, std::uint32_t> by_slot;
    for (std::uint32_t at = 0; at < rows.size(); ++at) {
      const std::optional<std::string_view> slot = golden_slot(entry, comparison_.item_of(rows[at]));
      if (at < others.size() && golden_.strings[others[at].slot] == slot) {
        rows[at].golden_item = other.first_item + at;
        continue;
      }
      if (by_slot.empty()) {
        for (const Item& item : others) by_slot[golden_.strings[item.slot]] = &item - golden_.items.data();
      }
      if (slot && by_slot.contains(*slot)) rows[at].golden_item = by_slot[*slot];
    }
    if (entry.phase == Phase::backward && entry.kind == EntryKind::op) pair_gradients(rows, others);
  }

  std::optional<std::string_view> golden_slot(const Entry& entry, const Item& item) const {
    const std::string_view slot = target_.strings[item.slot];
    const auto api = mapping_.apis.find(target_.strings[entry.op]);
    if (api == mapping_.apis.end() || entry.phase != Phase::forward) return slot;
    const auto& slots = api->second.slots;
    if (const auto listed = slots.find(slot); listed != slots.end()) return listed->second;
    const std::string_view side = slot.substr(0, slot.find('.'));
    const bool side_is_listed =
        std::ranges::any_of(slots, [&](const auto& listed) { return listed.first.starts_with(side); });
    return side_is_listed ? std::nullopt : std::optional(slot);
  }

  // An API's gradients are those of its autograd nodes, which one device may fuse and another not. Where
  // the shapes show that, the same gradients are the last ones.
  void pair_gradients(std::span<Row> rows, std::span<const Item> others) const {
    const auto same_shape = [&](const Row& row, const Item& other) {
      const Item& item = comparison_.item_of(row);
      return item.role == other.role && target_.strings[item.shape] == golden_.strings[other.shape];
    };
    const bool fits = std::ranges::all_of(rows, [&](const Row& row) {
      return row.golden_item == kNone || same_shape(row, golden_.items[row.golden_item]);
    });
    if (fits) return;
    auto other = others.rbegin();
    for (std::size_t left = rows.size(); left > 0; --left) {
      Row& row = rows[left - 1];
      if (comparison_.item_of(row).role != Role::output) break;
      const bool is_match = other != others.rend() && same_shape(row, *other);
      row.golden_item = is_match ? static_cast<std::uint32_t>(&*other++ - golden_.items.data()) : kNone;
    }
  }

  Comparison& comparison_;
  const Dump& target_;
  const Dump& golden_;
  const Mapping& mapping_;
};

}  // namespace

void pair_items(Comparison& comparison, const Mapping& mapping) { ItemPairer(comparison, mapping).run(); }

std::string row_name(const Dump& dump, const Entry& entry, const Item& item) {
  const std::string_view file = dump.strings[item.file];
  if (!dump.task.empty() && file.starts_with(dump.strings[entry.name])) {
    return std::string(file.substr(0, file.rfind('.')));
  }
  return dump.name_of(entry, item);
}

}  // namespace npuscope::dump
