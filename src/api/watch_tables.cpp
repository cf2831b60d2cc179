#include "api/watch_tables.h"

#include <fmt/format.h>

#include "base/text.h"

namespace npuscope::api {

namespace {

std::string_view direction_of(const WatchRow& row) {
  return std::string_view(row.slot).substr(0, row.slot.find('.'));
}

// A number as in MindSpore's results; an eager run also has keywords and nested lists.
Cell slot_of(const WatchRow& row) {
  if (row.slot.empty()) return std::int64_t{0};
  const std::string_view position = std::string_view(row.slot).substr(row.slot.find('.') + 1);
  const auto number = parse_number<std::int64_t>(position);
  return number ? Cell(*number) : Cell(position);
}

TableOf<WatchRow> events_table(std::string name, std::string meaning, std::vector<WatchRow> rows,
                               const WatchRules& rules) {
  TableOf<WatchRow> table(std::move(name), std::move(meaning), std::move(rows));
  table.table().keep(rules);
  table.add({"step", "The step, as the dump's folders number it"}, &WatchRow::step)
      .add({"rank", "The rank"}, &WatchRow::rank)
      .add({"graph", "The root graph that ran the node"}, &WatchRow::graph)
      .add({"name", "The node or call"}, &WatchRow::name)
      .add({"io", "Whether the tensor is an input or an output of it"}, direction_of)
      .add({"slot", "Which of those"}, slot_of)
      .add({"tensor", "The name to give to the tensor command"}, &WatchRow::tensor)
      .add({"rule", "The rule"}, [](const WatchRow& row) -> std::string_view { return row.rule->name; })
      .add({"condition", "MindSpore's number for the rule"},
           [](const WatchRow& row) { return row.rule->condition; });
  return table;
}

const ColumnInfo kSource{"source", "The file and line that made the node"};

}  // namespace

Table hits_table(std::vector<WatchRow> hits, const WatchRules& rules) {
  return events_table("hits", "The watchpoint hits, in execution order", std::move(hits), rules)
      .add({"parameter", "The first threshold that holds"},
           [](const WatchRow& row) {
             return row.verdict.threshold ? std::optional(row.verdict.threshold->name()) : std::nullopt;
           })
      .add({"threshold", "Its limit"},
           [](const WatchRow& row) {
             return row.verdict.threshold ? std::optional(row.verdict.threshold->limit) : std::nullopt;
           })
      .add({"value", "The quantity that it tests"}, [](const WatchRow& row) { return row.verdict.value; })
      .add({"exact", "False if recorded statistics only bound the quantity, and the value is that bound"},
           [](const WatchRow& row) { return row.verdict.is_exact; })
      .add({"reason", "Every threshold that holds"},
           [](const WatchRow& row) -> std::string_view { return row.verdict.reason; })
      .add(kSource, &WatchRow::source)
      .table();
}

Table unchecked_table(std::vector<WatchRow> unchecked, const WatchRules& rules) {
  return events_table("unchecked", "Checks that a tensor's values or history ruled out", std::move(unchecked),
                      rules)
      .add({"error_code", "MindSpore's code for the cause"},
           [](const WatchRow& row) { return vendor_error_code(row.verdict.obstacle); })
      .add({"reason", "The cause"}, [](const WatchRow& row) { return obstacle_text(row.verdict.obstacle); })
      .add(kSource, &WatchRow::source)
      .table();
}

std::string obstacles_text(const dump::RuleTally& tally) {
  std::vector<std::string> parts;
  for (std::size_t obstacle = 1; obstacle < dump::kObstacleCount; ++obstacle) {
    if (tally.by_obstacle[obstacle] == 0) continue;
    parts.push_back(fmt::format("{} ({})", with_thousands(tally.by_obstacle[obstacle]),
                                obstacle_text(static_cast<dump::Obstacle>(obstacle))));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

Table rules_table(const WatchRules& rules, const std::vector<dump::RuleTally>& tallies) {
  Table table("rules", "How each rule fared", rules->size());
  table.add({"rule", "The rule"}, [rules](std::size_t row) { return (*rules)[row].name; })
      .add({"condition", "MindSpore's number for it"},
           [rules](std::size_t row) { return (*rules)[row].condition; })
      .add({"hits_when", "What makes it hit"}, [rules](std::size_t row) { return (*rules)[row].text(); })
      .add({"checked", "The tensors on which it was checked"},
           [tallies](std::size_t row) { return tallies[row].checked(); })
      .add({"hits", "Its hits"}, [tallies](std::size_t row) { return tallies[row].hits; })
      .add({"not_checked", "The tensors on which it could not be, and why"},
           [tallies](std::size_t row) { return obstacles_text(tallies[row]); });
  return table;
}

}  // namespace npuscope::api
