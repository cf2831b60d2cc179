#include "dump/read/units.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "dump/read/mindspore/units.h"
#include "dump/read/msprobe/folders.h"
#include "io/folder.h"

namespace npuscope::dump {

namespace {

// One for each format. The first that finds anything at a path has it.
constexpr std::array kFinders = {
    &mindspore::find_units,
    &msprobe::find_units,
};

void keep_only(std::vector<Unit>& units, std::optional<std::uint32_t> Unit::* member, std::string_view noun,
               const std::vector<std::int64_t>& wanted, const std::filesystem::path& path) {
  if (wanted.empty()) return;
  std::set<std::uint32_t> present;
  for (const Unit& unit : units) present.insert((unit.*member).value_or(0));
  for (const std::int64_t number : wanted) {
    if (std::ranges::find(present, number) == present.end()) {
      throw input_error(path, fmt::format("has no {} {}; it has {}", noun, number, fmt::join(present, ", ")));
    }
  }
  std::erase_if(units, [&](const Unit& unit) {
    return std::ranges::find(wanted, (unit.*member).value_or(0)) == wanted.end();
  });
}

}  // namespace

std::vector<Unit> find_units(const std::filesystem::path& path) {
  require_readable(path);
  for (const auto find : kFinders) {
    std::vector<Unit> units = find(path);
    std::ranges::stable_sort(units, {}, [](const Unit& unit) { return std::pair(unit.step, unit.rank); });
    if (!units.empty()) return units;
  }
  return {};
}

std::vector<Unit> choose_units(const std::filesystem::path& path, const std::vector<std::int64_t>& steps,
                               const std::vector<std::int64_t>& ranks) {
  std::vector<Unit> units = find_units(path);
  if (units.empty()) {
    throw input_error(path, "holds no dump; give a dump.json, or a rank, step or run folder of a dump");
  }
  keep_only(units, &Unit::step, "step", steps, path);
  keep_only(units, &Unit::rank, "rank", ranks, path);
  return units;
}

}  // namespace npuscope::dump
