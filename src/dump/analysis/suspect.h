#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dump/dump.h"

namespace npuscope::dump {

// What is to blame: the entry's own computation, or something that it was given.
enum class Cause : std::uint8_t { computation, argument, weight, input };
std::string_view cause_name(Cause cause);
Cause cause_of(const Dump& dump, const Entry& entry, const Item& item);

// One value of a suspect entry.
struct Evidence {
  std::string slot;
  Role role = Role::input;
  std::string dtype;
  std::string shape;
  std::string target;
  std::string golden;
  Statistics statistics;
  std::optional<double> error;
  std::optional<double> allowed;
  // Set for an input that is to blame.
  std::optional<Cause> cause;
};

// An entry where the numbers may have gone wrong. It outlives its dump.
struct Suspect {
  std::string name;
  std::string golden_name;
  std::optional<std::uint32_t> step;
  std::optional<std::uint32_t> rank;
  // In the rank's execution order.
  std::uint32_t position = 0;
  // Of its values among the rank's.
  std::uint32_t first_row = 0;
  std::string module_path;
  // The calls of the enclosing modules, from the outermost.
  std::vector<std::string> callers;
  std::string file;
  std::optional<std::uint32_t> line;
  std::string code;
  std::vector<std::string> stack;
  // As a clause: "output.0 holds NaN".
  std::string symptom;
  std::vector<std::string> hints;
  std::vector<Evidence> evidence;
  // Of a comparison: its worst output's error, and what would have been explained.
  double error = 0;
  double allowed = 0;

  double score() const;
  // That of the first input that is to blame, if any.
  Cause cause() const;
};

// Fills in where the entry is, and evidence for each of its items from this dump alone.
Suspect describe_entry(const Dump& dump, std::uint32_t position);

// As msprobe spells frames: "File <path>, line <n>, in <function>, \n <code>".
std::vector<std::string> stack_text(const Dump& dump, const Stack& stack);

}  // namespace npuscope::dump
