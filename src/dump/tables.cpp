#include "dump/tables.h"

#include <algorithm>
#include <array>

#include "dump/analysis/statistics.h"

namespace npuscope::dump {

namespace {

constexpr auto kEntryKinds = std::to_array<std::string_view>({"op", "module", "value"});
constexpr auto kPhases = std::to_array<std::string_view>({"forward", "backward", "parameter_gradient"});
constexpr auto kRoles = std::to_array<std::string_view>({"input", "parameter", "output"});
constexpr auto kItemKinds = std::to_array<std::string_view>({"tensor", "number", "text", "none"});

std::optional<std::uint32_t> if_any(std::uint32_t index) {
  return index == kNone ? std::nullopt : std::optional(index);
}

template <class Row>
auto text_of(const Dump& dump, StringId Row::* member) {
  return [&dump, member](const Row& row) { return dump.strings.get(row.*member); };
}

template <class Row, class Enum>
auto label_of(std::span<const std::string_view> labels, Enum Row::* member) {
  return [labels, member](const Row& row) { return labels[static_cast<std::size_t>(row.*member)]; };
}

}  // namespace

Table entries_table(const std::shared_ptr<const Dump>& dump) {
  const Dump& all = *dump;
  return TableOf<Entry>("entries", "The calls, in the order in which they ran", {dump, &all.entries})
      .add({"entry", "Its place in that order, from 0"},
           [&all](const Entry& entry) { return &entry - all.entries.data(); })
      .add({"name", "Its name, unique within a step of a rank"}, text_of(all, &Entry::name))
      .add({"op", "What was called, without its serial number"}, text_of(all, &Entry::op))
      .add({"kind", "op, module or value"}, label_of(kEntryKinds, &Entry::kind))
      .add({"phase", "forward, backward or parameter_gradient"}, label_of(kPhases, &Entry::phase))
      .add({"module", "The innermost module or scope around it"}, text_of(all, &Entry::module_path))
      .add({"parent_entry", "The call of the module around it"},
           [](const Entry& entry) { return if_any(entry.parent); })
      .add({"forward_entry", "The forward call of a backward one"},
           [](const Entry& entry) { return if_any(entry.forward); })
      .add({"overflowed", "The device reported an overflow in it"}, &Entry::overflowed)
      .add({"source", "The innermost line of the user's code"},
           [&all](const Entry& entry) { return all.source_line(entry); })
      .table();
}

Table tensors_table(const std::shared_ptr<const Dump>& dump) {
  const Dump& all = *dump;
  // Readers may put the entries in another order than their items.
  auto owners = std::make_shared<std::vector<std::uint32_t>>(all.items.size(), kNone);
  for (std::uint32_t index = 0; index < all.entries.size(); ++index) {
    std::fill_n(owners->begin() + all.entries[index].first_item, all.entries[index].item_count, index);
  }
  const auto owner_of = [&all, owners](const Item& item) {
    return if_any((*owners)[&item - all.items.data()]);
  };
  TableOf<Item> table("tensors", "The inputs, parameters and outputs of each call", {dump, &all.items});
  table.add({"entry", "Its call, in the table of entries"}, owner_of)
      .add({"name", "Its call's name and its slot"},
           [&all, owner_of](const Item& item) {
             const auto owner = owner_of(item);
             return owner ? std::optional(all.name_of(all.entries[*owner], item)) : std::nullopt;
           })
      .add({"slot", "Its name within the call"}, text_of(all, &Item::slot))
      .add({"role", "input, parameter or output"}, label_of(kRoles, &Item::role))
      .add({"kind", "tensor, number, text or none"}, label_of(kItemKinds, &Item::kind))
      .add({"dtype", "The type of its elements"}, text_of(all, &Item::dtype))
      .add({"shape", "Its sizes"}, text_of(all, &Item::shape))
      .add({"elements", "Their product"}, &Item::elements);
  const auto add_statistic = [&](const char* name, const char* meaning, Number Statistics::* statistic) {
    table.add({name, meaning}, [statistic](const Item& item) { return to_real(item.statistics.*statistic); });
  };
  add_statistic("max", "The largest element, or a number's value", &Statistics::max);
  add_statistic("min", "The smallest element", &Statistics::min);
  add_statistic("mean", "The mean of the elements", &Statistics::mean);
  add_statistic("norm", "Their L2 norm", &Statistics::norm);
  return table
      .add({"has_nan", "It holds a NaN"}, [&all](const Item& item) { return non_finite_of(all, item).nan; })
      .add({"has_infinity", "It holds an infinity; a NaN hides that"},
           [&all](const Item& item) {
             const NonFinite found = non_finite_of(all, item);
             return found.positive || found.negative;
           })
      .add({"requires_grad", "Autograd tracks it"}, &Item::requires_grad)
      .add({"value", "An argument that is neither a tensor nor a number"}, text_of(all, &Item::text))
      .add({"checksum", "Of its bytes, if one was recorded"}, text_of(all, &Item::checksum))
      .add({"file", "Where its elements are stored, if they are"}, text_of(all, &Item::file))
      .table();
}

}  // namespace npuscope::dump
