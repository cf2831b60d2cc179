#include "dump/analysis/suspect.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "dump/analysis/op_family.h"
#include "dump/analysis/statistics.h"

namespace npuscope::dump {

namespace {

// A damaged dump may make a module its own ancestor.
constexpr std::size_t kMostCallers = 100;

}  // namespace

std::string_view cause_name(Cause cause) {
  constexpr std::array<std::string_view, 4> kNames = {"operator", "argument", "weight", "input"};
  return kNames[static_cast<std::size_t>(cause)];
}

Cause cause_of(const Dump& dump, const Entry& entry, const Item& item) {
  if (item.kind != ItemKind::tensor) return Cause::argument;
  return is_weight(dump, entry, item) ? Cause::weight : Cause::input;
}

double Suspect::score() const { return error == 0 ? 0 : error / allowed; }

Cause Suspect::cause() const {
  for (const Evidence& value : evidence) {
    if (value.cause) return *value.cause;
  }
  return Cause::computation;
}

Suspect describe_entry(const Dump& dump, std::uint32_t position) {
  const Entry& entry = dump.entries[position];
  const auto text = [&](StringId id) { return std::string(dump.strings[id]); };
  Suspect suspect{.name = text(entry.name),
                  .step = dump.step,
                  .rank = dump.rank,
                  .position = position,
                  .first_row = entry.first_item,
                  .module_path = text(entry.module_path)};
  for (std::uint32_t parent = entry.parent; parent != kNone && suspect.callers.size() < kMostCallers;
       parent = dump.entries[parent].parent) {
    suspect.callers.insert(suspect.callers.begin(), text(dump.entries[parent].name));
  }
  if (const Frame* const frame = dump.source_of(entry)) {
    suspect.file = text(frame->file);
    suspect.line = frame->line;
    suspect.code = trim(dump.strings[frame->code]);
    const Entry& call = entry.stack != kNone ? entry : dump.entries[entry.forward];
    suspect.stack = stack_text(dump, dump.stacks[call.stack]);
  }
  for (const Item& item : dump.items_of(entry)) {
    suspect.evidence.push_back({.slot = text(item.slot),
                                .role = item.role,
                                .dtype = text(item.dtype),
                                .shape = text(item.shape),
                                .target = summary_text(dump, item),
                                .statistics = item.statistics});
  }
  return suspect;
}

std::vector<std::string> stack_text(const Dump& dump, const Stack& stack) {
  const StringPool& strings = dump.strings;
  std::vector<std::string> frames;
  for (const auto& [file, line, function, code] : stack) {
    frames.push_back(file == StringId::none ? std::string(strings[code])
                                            : fmt::format("File {}, line {}, in {}, \n {}", strings[file],
                                                          line, strings[function], strings[code]));
  }
  return frames;
}

}  // namespace npuscope::dump
