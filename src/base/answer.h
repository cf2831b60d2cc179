#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "base/losses.h"
#include "base/table.h"
#include "base/value.h"

namespace npuscope {

enum class Tone : std::uint8_t { plain, heading, quiet, good, warning, bad };

struct Line {
  std::string text;
  Tone tone = Tone::plain;
};

// What a command returns, whichever front end called it.
struct Answer {
  // For programs: the object of `--json`, less the losses.
  Value facts = Value::Object();
  // For people: the conclusion first, then the evidence. Tables are shown whole, so pass their `head`.
  std::vector<std::variant<Line, Table>> page;
  Losses losses;
  // A divergence, an overflow, a watchpoint hit, a regression past the user's limit.
  bool is_finding = false;

  void say(std::string text, Tone tone = Tone::plain);
  void show(Table table);
};

}  // namespace npuscope
