#include "api/overflow.h"

#include <fmt/format.h>

#include "api/unit_batches.h"
#include "base/text.h"
#include "dump/analysis/overflow.h"
#include "dump/analysis/statistics.h"
#include "dump/read/units.h"

namespace npuscope::api {

namespace {

using dump::OverflowFindings;

Table units_table(std::vector<OverflowFindings> units) {
  return TableOf<OverflowFindings>("dumps", "Each step of each rank", std::move(units))
      .add({"step", "The step"}, &OverflowFindings::step)
      .add({"rank", "The rank"}, &OverflowFindings::rank)
      .add({"entries", "Recorded calls"}, &OverflowFindings::entries)
      .add({"affected", "Those whose outputs hold a NaN or an infinity by accident"},
           &OverflowFindings::affected)
      .add({"deliberate", "Those whose outputs are masks or unwritten buffers"},
           &OverflowFindings::deliberate)
      .add({"first", "The first affected entry"},
           [](const OverflowFindings& unit) {
             return unit.suspects.empty() ? std::nullopt
                                          : std::optional<std::string_view>(unit.suspects.front().name);
           })
      .table();
}

}  // namespace

Answer overflow(const OverflowOptions& options) {
  Suspects suspects;
  return overflow(options, suspects);
}

Answer overflow(const OverflowOptions& options, Suspects& suspects) {
  Answer answer;
  std::vector<OverflowFindings> units;
  OverflowFindings total;
  in_batches(
      dump::choose_units(options.path, options.steps, options.ranks), answer.losses,
      [](const dump::Unit& unit) {
        dump::Dump dump = unit.read();
        dump::complete_statistics(dump);
        OverflowFindings findings = dump::find_overflows(dump);
        // These tasks record only what overflowed, so no record is a clean result.
        if (dump.task == "overflow_check" || dump.task == "nan_check")
          findings.examined = findings.entries + 1;
        return std::pair(std::move(findings), std::move(dump.losses));
      },
      [&](const dump::Unit&, std::pair<OverflowFindings, Losses> result) {
        answer.losses.append(result.second);
        const OverflowFindings& unit = units.emplace_back(std::move(result.first));
        total.entries += unit.entries;
        total.examined += unit.examined;
        total.affected += unit.affected;
        total.deliberate += unit.deliberate;
      });
  if (total.examined == 0) {
    throw input_error(options.path,
                      "holds neither statistics nor tensors; record it with the task statistics");
  }

  std::vector<const dump::RankFindings*> ranks;
  ranks.reserve(units.size());
  for (const OverflowFindings& unit : units) ranks.push_back(&unit);
  suspects = rank_suspects(ranks);
  report_suspects(suspects, "The first NaN or infinity is born in", answer);
  answer.say(suspects.origin ? "" : "No overflow: no entry makes a NaN or an infinity.", Tone::good);
  answer.say(
      fmt::format("Of {} calls in {}, {} put out a NaN or an infinity by accident, and {} a mask or an "
                  "unwritten buffer.",
                  with_thousands(total.entries), counted(units.size(), "dump"),
                  with_thousands(total.affected), with_thousands(total.deliberate)),
      Tone::quiet);
  answer.facts.set("dumps", units_table(std::move(units)));
  return answer;
}

}  // namespace npuscope::api
