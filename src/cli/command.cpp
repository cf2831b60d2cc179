#include "cli/command.h"

#include <algorithm>
#include <tuple>

namespace npuscope::cli {

namespace {

// A function, so that the list exists before the first registration in any file.
std::vector<Command (*)()>& describers() {
  static std::vector<Command (*)()> all;
  return all;
}

}  // namespace

Registration::Registration(Command (*describe)()) { describers().push_back(describe); }

std::vector<Command> registered_commands() {
  std::vector<Command> commands;
  for (const auto describe : describers()) commands.push_back(describe());
  std::ranges::sort(commands, {}, [](const Command& it) { return std::tie(it.is_vendor_form, it.name); });
  return commands;
}

}  // namespace npuscope::cli
