#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/answer.h"

// Describes commands as plain data, so that only one file has to compile CLI11.
namespace npuscope::cli {

struct Option {
  // "PATH" for a positional argument, else "-o,--output". A long name may have a single dash.
  std::string names;
  // Holds the default, and receives the value. A bool is a flag.
  std::variant<bool*, std::int64_t*, double*, std::string*, std::filesystem::path*,
               std::optional<std::int64_t>*, std::optional<double>*, std::vector<std::int64_t>*,
               std::vector<std::string>*, std::vector<std::filesystem::path>*>
      target;
  std::string help;
  bool required = false;
  // The values allowed, in any letter case.
  std::vector<std::string> choices;
  // A list is given by repeating the option or, with this, also as "a,b".
  bool comma_separated = false;
  // Given bare, the option has the empty value.
  bool value_is_optional = false;
};

// An option such as `--rank 0,8`.
inline Option number_list(std::string names, std::vector<std::int64_t>& numbers, std::string help) {
  return {.names = std::move(names), .target = &numbers, .help = std::move(help), .comma_separated = true};
}

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  // Owns what the options point to. Empty for a command that only groups others.
  std::function<Answer()> run;
  std::vector<Command> subcommands;
  // Stands in for a vendor's program: exits 0 whenever it wrote a result, and also answers to a link
  // of its name. Its subcommands inherit this.
  bool is_vendor_form = false;
};

// Adds a command to the program that the file is linked into: `const Registration kInfo(info_command);`
struct Registration {
  explicit Registration(Command (*describe)());
};
// By name, with the vendor forms last.
std::vector<Command> registered_commands();

struct Program {
  std::string name;
  std::string summary;
  std::string version;
  std::vector<Command> commands;
  // Runs when the first argument names no command.
  std::string default_command;
};

// Parses, runs and prints. Returns the exit status.
int run_program(const Program& program, int argc, const char* const* argv);

}  // namespace npuscope::cli
