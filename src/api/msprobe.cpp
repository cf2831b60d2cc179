#include "api/msprobe.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <set>

#include "dump/analysis/compare/row_table.h"
#include "dump/analysis/compare/verdict.h"
#include "io/table_file.h"
#include "io/xlsx_writer.h"

namespace npuscope::api {

namespace {

namespace fs = std::filesystem;
using dump::Evidence;
using dump::Suspect;

std::string clock_stamp() { return fmt::format("{:%Y%m%d%H%M%S}", fmt::localtime(std::time(nullptr))); }

std::int64_t nanosecond_stamp() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

template <class Variant>
Value value_of(const Variant& variant) {
  return std::visit(
      [](const auto& held) {
        if constexpr (std::is_same_v<decltype(held), const Missing&>) {
          return Value();
        } else {
          return Value(held);
        }
      },
      variant);
}

Value statistics_of(const Evidence& value, const std::array<std::string_view, 4>& keys) {
  const auto& [max, min, mean, norm] = value.statistics;
  return Value()
      .set(keys[0], value_of(max))
      .set(keys[1], value_of(min))
      .set(keys[2], value_of(mean))
      .set(keys[3], value_of(norm));
}

// The same node under each rank that has it.
Value by_rank(const Suspects& suspects, const Value& data_info) {
  const Suspect& origin = *suspects.origin;
  std::vector<std::string> calls = origin.callers;
  calls.push_back(origin.name);
  const Value::Array nodes = {Value()
                                  .set("op_name", origin.name)
                                  .set("data_info", data_info)
                                  .set("construct_info", calls)
                                  .set("stack_info", origin.stack)};
  Value ranks;
  ranks.set(fmt::format("rank_{}", origin.rank.value_or(0)), nodes);
  for (const std::uint32_t rank : suspects.other_ranks) ranks.set(fmt::format("rank_{}", rank), nodes);
  return ranks;
}

Value difference_info(const Suspect& origin) {
  std::array<Value, 2> sides = {Value::Object(), Value::Object()};
  for (const Evidence& value : origin.evidence) {
    sides[value.role == dump::Role::output ? 1 : 0].set(
        fmt::format("{}.{}", origin.name, value.slot),
        statistics_of(value, {"NPU max", "NPU min", "NPU mean", "NPU l2norm"}));
  }
  return Value().set("input", sides[0]).set("output", sides[1]);
}

Value anomaly_info(const Suspect& origin) {
  constexpr std::string_view kInput = "input.";
  Value::Array arguments;
  Value keywords = Value::Object();
  Value::Array outputs;
  for (const Evidence& value : origin.evidence) {
    const Value record = value.shape.empty() ? Value().set("type", value.dtype).set("value", value.target)
                                             : statistics_of(value, {"Max", "Min", "Mean", "Norm"})
                                                   .set("dtype", value.dtype)
                                                   .set("shape", dump::parse_shape(value.shape));
    if (value.role == dump::Role::output) {
      outputs.push_back(record);
    } else if (value.slot.find_first_of("0123456789") == kInput.size()) {
      arguments.push_back(record);
    } else {
      keywords.set(value.slot.substr(value.slot.find('.') + 1), record);
    }
  }
  if (origin.name.find("backward") != std::string::npos)
    return Value().set("input", arguments).set("output", outputs);
  return Value().set("input_args", arguments).set("input_kwargs", keywords).set("output", outputs);
}

Value rows_by_entry(const dump::Comparison& comparison, const Table& rows) {
  Value::Object entries;
  for (const dump::Entry& entry : comparison.target.entries) {
    Value::Array items;
    rows.for_rows(entry.first_item, entry.first_item + entry.item_count,
                  [&](std::size_t, Table::RowCells cells) {
                    Value::Object item;
                    for (const Column& column : rows.columns())
                      item.push_back({column.name, value_of(cells[item.size()])});
                    items.emplace_back(std::move(item));
                  });
    const bool is_same = std::ranges::none_of(comparison.rows_of(entry), [](const dump::Row& row) {
      return result_of(row) == dump::Result::error;
    });
    entries.push_back({std::string(comparison.target.strings[entry.name]),
                       Value().set("is_same", is_same).set("op_items", std::move(items))});
  }
  return entries;
}

std::string advice_text(const Suspects& suspects) {
  if (!suspects.origin)
    return "Line: NA\nSuspect Nodes: NA\nExpert Advice: Rounding explains every difference.\n";
  const Suspect& origin = *suspects.origin;
  std::string advice = fmt::format("{} Evidence: {}.", cause_sentence(origin), origin.symptom);
  if (origin.rank) advice += fmt::format("\nRank: {}", *origin.rank);
  if (origin.line) advice += fmt::format("\nSource: {}:{}: {}", origin.file, *origin.line, origin.code);
  for (const std::string& hint : origin.hints) advice += '\n' + hint;
  return fmt::format("Line: {}\nSuspect Nodes: {}\nExpert Advice: {}\n", origin.first_row, origin.name,
                     advice);
}

// What follows "compare_result". The vendor takes one step at a time, so only a whole run gets steps.
std::string suffix_of(const UnitPair& pair, const MsprobeCompareOptions& options) {
  const fs::path given = fs::weakly_canonical(options.compare.runs.target);
  const fs::path file = fs::weakly_canonical(pair.target.path);
  if (given == file) return "";
  const auto folder_of = [](const dump::Unit& unit) {
    return unit.rank ? fmt::format("rank{}", *unit.rank)
                     : fs::absolute(unit.path).parent_path().filename().string();
  };
  const bool is_one_step = given == file.parent_path() || given == file.parent_path().parent_path();
  return fmt::format("{}_{}{}", is_one_step ? "" : fmt::format("_step{}", pair.target.step.value_or(0)),
                     folder_of(pair.target), options.as_first_release ? '-' + folder_of(pair.golden) : "");
}

}  // namespace

Answer msprobe_compare(const MsprobeCompareOptions& options) {
  const fs::path& folder = options.compare.output;
  const std::string stamp = clock_stamp();
  OutputSet outputs;
  const auto write = [&](const UnitPair& pair, const std::shared_ptr<const dump::Comparison>& comparison) {
    dump::RowLayout layout = dump::layout_of(*comparison);
    layout.has_stacks &= !options.as_first_release || options.stack_mode;
    const Table rows = dump::row_table(comparison, layout);
    const std::string name =
        fmt::format("{}compare_result{}_{}", pair.target.path.filename() == "debug.json" ? "debug_" : "",
                    suffix_of(pair, options), stamp);
    if (options.diff_analyze) {
      write_json_file(outputs, folder / (name + ".json"), rows_by_entry(*comparison, rows));
    } else if (options.compare.xlsx || options.as_first_release) {
      write_xlsx_file(outputs, folder / (name + ".xlsx"), {rows});
    } else {
      write_csv_file(outputs, folder / (name + ".csv"), rows);
    }
  };
  Suspects suspects;
  Answer answer = compare(options.compare, write, suspects);
  if (options.diff_analyze && suspects.origin) {
    write_json_file(outputs, folder / fmt::format("diff_analyze_{}.json", nanosecond_stamp()),
                    by_rank(suspects, difference_info(*suspects.origin)));
  }
  if (options.advisor)
    write_file(outputs, folder / fmt::format("advisor_{}.txt", stamp), advice_text(suspects));
  report_files(outputs.commit(), answer);
  return answer;
}

Answer msprobe_overflow_check(const MsprobeOverflowOptions& options) {
  Suspects suspects;
  Answer answer = overflow(options.overflow, suspects);
  OutputSet outputs;
  if (suspects.origin) {
    write_json_file(outputs, options.output / fmt::format("anomaly_analyze_{}.json", nanosecond_stamp()),
                    by_rank(suspects, anomaly_info(*suspects.origin)));
  }
  report_files(outputs.commit(), answer);
  return answer;
}

}  // namespace npuscope::api
