#include "api/compare.h"

#include <fmt/format.h>

#include <algorithm>

#include "api/compare_summary.h"
#include "api/unit_batches.h"
#include "dump/analysis/compare/findings.h"
#include "dump/analysis/compare/row_table.h"
#include "dump/analysis/statistics.h"
#include "dump/read/msprobe/folders.h"
#include "io/csv_writer.h"
#include "io/xlsx_writer.h"

namespace npuscope::api {

namespace {

struct Compared {
  std::shared_ptr<dump::Comparison> comparison;
  dump::CompareFindings findings;
};

dump::Dump read_side(const dump::Unit& unit) {
  dump::Dump dump = unit.read();
  // msprobe's cells are what it recorded, even where that is nothing.
  if (unit.kind != dump::msprobe::kKind) dump::complete_statistics(dump);
  return dump;
}

// All ranks and steps share the columns of the first.
class RowFile {
 public:
  explicit RowFile(const CompareOptions& options) : options_(options) {}

  void add(const std::shared_ptr<const dump::Comparison>& comparison) {
    const bool is_first = !layout_;
    if (is_first) layout_ = dump::layout_of(*comparison);
    const Table rows = dump::row_table(comparison, *layout_);
    if (options_.xlsx) return sheets_.push_back(rows);
    if (is_first) csv_.emplace(outputs_, options_.output / "compare.csv");
    bool is_header = true;
    write_csv(rows, [&](std::string_view piece) {
      if (!std::exchange(is_header, false) || is_first) csv_->write(piece);
    });
  }

  std::vector<std::filesystem::path> finish() {
    if (options_.xlsx) write_xlsx_file(outputs_, options_.output / "compare.xlsx", sheets_);
    if (csv_) csv_->close();
    return outputs_.commit();
  }

 private:
  const CompareOptions& options_;
  OutputSet outputs_;
  std::optional<dump::RowLayout> layout_;
  std::optional<OutputFile> csv_;
  std::vector<Table> sheets_;
};

}  // namespace

Answer compare(const CompareOptions& options) {
  Suspects suspects;
  if (options.output.empty()) {
    if (options.xlsx) throw usage_error("--xlsx needs a folder to write to; add -o DIR");
    return compare(options, [](const UnitPair&, const auto&) {}, suspects);
  }
  RowFile file(options);
  Answer answer =
      compare(options, [&](const UnitPair&, const auto& comparison) { file.add(comparison); }, suspects);
  report_files(file.finish(), answer);
  return answer;
}

Answer compare(const CompareOptions& options, const ComparisonVisitor& visit, Suspects& suspects) {
  const dump::Tolerances tolerances(options.tolerances);
  dump::Mapping mapping = dump::read_mapping(options.mappings);
  mapping.fuzzy = options.fuzzy;
  const auto trace_points = static_cast<std::size_t>(std::max<std::int64_t>(options.trace_points, 0));

  Answer answer;
  std::vector<dump::CompareFindings> units;
  std::vector<std::string> unused_names;
  in_batches(
      pair_units(options.runs, answer.losses), answer.losses,
      [&](const UnitPair& pair) {
        const auto comparison = std::make_shared<dump::Comparison>();
        parallel_invoke({[&] { comparison->target = read_side(pair.target); },
                         [&] { comparison->golden = read_side(pair.golden); }});
        return Compared{comparison, dump::compare(*comparison, mapping, tolerances, trace_points)};
      },
      [&](const UnitPair& pair, Compared compared) {
        answer.losses.append(compared.comparison->target.losses);
        answer.losses.append(compared.comparison->golden.losses);
        if (units.empty() || !unused_names.empty())
          unused_names = tolerances.unused_names(compared.comparison->target);
        if (compared.findings.compared_tensors == 0) {
          answer.losses.add({"nothing_in_common", 1, "dump", pair.target.path.string(), std::nullopt,
                             "no tensor of it has a partner in the golden run", "that step and rank"});
        }
        units.push_back(std::move(compared.findings));
        visit(pair, compared.comparison);
      });
  if (std::ranges::all_of(units, [](const auto& unit) { return unit.compared_tensors == 0; })) {
    throw input_error(
        options.runs.target,
        fmt::format("has no recorded tensor in common with {}; record both at the same level and "
                    "with statistics, or pair their names with --fuzzy or a mapping file",
                    options.runs.golden.string()));
  }

  std::vector<const dump::RankFindings*> ranks;
  ranks.reserve(units.size());
  for (const dump::CompareFindings& unit : units) ranks.push_back(&unit);
  suspects = rank_suspects(ranks);
  report_suspects(suspects, "The runs part at", answer);
  summarise_comparison(units, suspects, answer);
  for (const std::string& name : unused_names) {
    answer.say(fmt::format("The tolerance for '{}' fits no dtype, entry or module.", name), Tone::warning);
  }
  return answer;
}

void report_files(const std::vector<std::filesystem::path>& files, Answer& answer) {
  Value::Array names;
  for (const std::filesystem::path& file : files) {
    answer.say("Wrote " + file.string(), Tone::quiet);
    names.emplace_back(file.string());
  }
  answer.facts.set("files", names);
}

}  // namespace npuscope::api
