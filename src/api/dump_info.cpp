#include "api/dump_info.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "api/suspects.h"
#include "api/unit_batches.h"
#include "base/text.h"
#include "dump/analysis/overflow.h"
#include "dump/read/msprobe/folders.h"

namespace npuscope::api {

namespace {

constexpr std::size_t kDumpsShown = 16;

struct Contents {
  std::string path;
  std::string framework;
  std::string task;
  std::string level;
  std::size_t backward_entries = 0;
  std::size_t tensors = 0;
  std::size_t files = 0;
  bool has_stacks = false;
  dump::OverflowFindings findings;
  Losses losses;
};

Contents contents_of(const dump::Unit& unit) {
  dump::Dump dump = unit.read();
  Contents contents{.path = unit.path.string(),
                    .framework = dump.framework,
                    .task = dump.task,
                    .level = dump.level,
                    .has_stacks = !dump.stacks.empty(),
                    .findings = dump::find_overflows(dump)};
  for (const dump::Entry& entry : dump.entries)
    contents.backward_entries += entry.phase != dump::Phase::forward ? 1 : 0;
  for (const dump::Item& item : dump.items) {
    contents.tensors += item.kind == dump::ItemKind::tensor ? 1 : 0;
    if (item.file == StringId::none) continue;
    try {
      dump.open(dump, item);
      ++contents.files;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      dump.losses.add(
          {"unreadable_tensor", 1, "tensor", dump.path.string(), std::nullopt, error.what(), "that tensor"});
    }
  }
  contents.losses = std::move(dump.losses);
  return contents;
}

Table contents_table(std::vector<Contents> units) {
  return TableOf<Contents>("dumps", "Each step of each rank", std::move(units))
      .add({"step", "The step"}, [](const Contents& unit) { return unit.findings.step; })
      .add({"rank", "The rank"}, [](const Contents& unit) { return unit.findings.rank; })
      .add({"entries", "Recorded calls"}, [](const Contents& unit) { return unit.findings.entries; })
      .add({"backward_entries", "Those of the backward pass"}, &Contents::backward_entries)
      .add({"tensors", "Recorded tensors"}, &Contents::tensors)
      .add({"tensor_files", "Those whose elements can be read"}, &Contents::files)
      .add({"stacks", "Whether calls have their source lines"}, &Contents::has_stacks)
      .add({"path", "The file"}, &Contents::path)
      .table();
}

std::optional<Answer> describe(const std::filesystem::path& path, bool with_overflow) {
  const std::vector<dump::Unit> found = dump::find_units(path);
  if (found.empty() || found.front().kind != dump::msprobe::kKind) return std::nullopt;
  Answer answer;
  std::vector<Contents> units;
  std::set<std::uint32_t> steps;
  std::set<std::uint32_t> ranks;
  in_batches(found, answer.losses, contents_of, [&](const dump::Unit& unit, Contents contents) {
    answer.losses.append(contents.losses);
    steps.insert(unit.step.value_or(0));
    ranks.insert(unit.rank.value_or(0));
    units.push_back(std::move(contents));
  });
  const Contents& first = units.front();
  answer.facts.set("kind", dump::msprobe::kKind)
      .set("framework", first.framework)
      .set("task", first.task)
      .set("level", first.level)
      .set("steps", std::vector(steps.begin(), steps.end()))
      .set("ranks", std::vector(ranks.begin(), ranks.end()));
  answer.say(fmt::format("An msprobe dump from {}: task {}, level {}, {} of {}", first.framework, first.task,
                         first.level, counted(steps.size(), "step"), counted(ranks.size(), "rank")),
             Tone::heading);
  const Table table = contents_table(units);
  answer.facts.set("dumps", table);
  answer.show(table.head(
      kDumpsShown, {"step", "rank", "entries", "backward_entries", "tensors", "tensor_files", "stacks"}));
  if (!with_overflow) return answer;

  std::vector<const dump::RankFindings*> findings;
  findings.reserve(units.size());
  for (const Contents& unit : units) findings.push_back(&unit.findings);
  answer.say("");
  report_suspects(rank_suspects(findings), "The first NaN or infinity is born in", answer);
  if (!answer.is_finding) answer.say("The statistics show no accidental NaN or infinity.", Tone::good);
  answer.say(
      fmt::format("To find where it parts from a reference run: npuscope compare {} GOLDEN", path.string()),
      Tone::quiet);
  return answer;
}

}  // namespace

std::optional<Answer> dump_info(const std::filesystem::path& path) { return describe(path, false); }

std::optional<Answer> dump_summary(const std::filesystem::path& path) { return describe(path, true); }

}  // namespace npuscope::api
