#include "cli/arguments.h"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace npuscope::cli {

namespace {

constexpr int kMostThreads = 1024;

template <class T>
constexpr bool kIsList = false;
template <class T>
constexpr bool kIsList<std::vector<T>> = true;

// CLI11 would read "010" as octal, and a path only up to its first space.
template <class T>
bool assign(T& target, const std::string& word) {
  if constexpr (kIsList<T>) {
    return assign(target.emplace_back(), word);
  } else if constexpr (detail::kIsOptional<T>) {
    return assign(target.emplace(), word);
  } else if constexpr (std::is_arithmetic_v<T>) {
    const auto number = parse_number<T>(trim(word));
    target = number.value_or(0);
    return number.has_value();
  } else {
    target = word;
    return true;
  }
}

bool is_single_dash_long(std::string_view name) {
  return name.size() > 2 && name[0] == '-' && name[1] != '-';
}

// CLI11 knows long names only with two dashes, and the vendors' tools also use one, as in "-dir".
std::string with_double_dashes(const std::string& names, std::vector<std::string>& words) {
  std::string result;
  for (const std::string_view name : split(names, ',')) {
    result += result.empty() ? "" : ",";
    if (is_single_dash_long(name)) {
      result += '-';
      for (std::string& word : words) {
        if (word.substr(0, word.find('=')) == name) word.insert(0, 1, '-');
      }
    }
    result += name;
  }
  return result;
}

CLI::Option* add_target(CLI::App& app, const std::string& names, const std::string& help, bool* target) {
  return app.add_flag(names, *target, help);
}

template <class T>
CLI::Option* add_target(CLI::App& app, const std::string& names, const std::string& help, T* target) {
  const auto store = [target](const CLI::results_t& words) {
    *target = T();
    return std::all_of(words.begin(), words.end(), [&](const auto& word) { return assign(*target, word); });
  };
  CLI::Option* option = app.add_option(names, CLI::callback_t(store), help);
  const bool is_positional = !names.starts_with('-');
  if (!is_positional) option->type_name("VALUE");
  if constexpr (kIsList<T>) option->expected(1, -1)->allow_extra_args(is_positional)->take_all();
  return option;
}

class Parser {
 public:
  Parser(const Program& program, std::vector<std::string> words)
      : app_(program.summary, program.name), words_(std::move(words)) {
    app_.set_version_flag("--version", program.name + ' ' + program.version);
    app_.footer(fmt::format("'{} COMMAND --help' gives a command's options and an example.", program.name));
    app_.require_subcommand(0, 1);
    // Building every command's options would take a large share of a small run.
    const Command* named = words_.empty() ? nullptr : find_command(program, words_.front());
    for (const Command& command : program.commands) {
      if (named == nullptr || named == &command) add_command(app_, command, false);
    }
  }

  static const Command* find_command(const Program& program, std::string_view name) {
    const auto found = std::ranges::find(program.commands, name, &Command::name);
    return found == program.commands.end() ? nullptr : &*found;
  }

  Invocation parse() {
    if (words_.empty()) words_.emplace_back("--help");
    std::reverse(words_.begin(), words_.end());
    try {
      app_.parse(words_);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return {};
    } catch (const CLI::ParseError& error) {
      throw usage_error(fmt::format("{}. See --help.", error.what()));
    }
    if (invocation_.command == nullptr) throw usage_error("name a command or a path. See --help.");
    return invocation_;
  }

 private:
  void add_command(CLI::App& parent, const Command& command, bool is_vendor_form) {
    is_vendor_form |= command.is_vendor_form;
    CLI::App& app = *parent.add_subcommand(command.name, command.summary);
    app.footer(command.example.empty() ? "" : "Example:\n  " + command.example);
    app.require_subcommand(command.run ? 0 : 1, 1);
    for (const Option& option : command.options) {
      const std::string names = with_double_dashes(option.names, words_);
      CLI::Option* added = std::visit(
          [&](auto* target) { return add_target(app, names, option.help, target); }, option.target);
      added->required(option.required);
      if (option.value_is_optional) added->expected(0, 1);
      if (option.comma_separated) added->delimiter(',');
      if (!option.choices.empty()) added->transform(CLI::IsMember(option.choices, CLI::ignore_case));
    }
    app.add_flag("--json", invocation_.json, "Print one JSON object instead of text");
    app.add_option("--threads", invocation_.threads, "Threads to use (default: one for each core)")
        ->check(CLI::Range(1, kMostThreads).description(""))
        ->type_name("N");
    // The innermost command is the last to begin.
    app.preparse_callback([this, &command, is_vendor_form](std::size_t) {
      invocation_.command = &command;
      invocation_.is_vendor_form = is_vendor_form;
    });
    for (const Command& subcommand : command.subcommands) add_command(app, subcommand, is_vendor_form);
  }

  CLI::App app_;
  std::vector<std::string> words_;
  Invocation invocation_;
};

}  // namespace

Invocation parse_arguments(const Program& program, std::vector<std::string> words) {
  const std::string called_as = std::filesystem::path(words.at(0)).filename();
  words.erase(words.begin());
  if (const Command* link = Parser::find_command(program, called_as);
      link != nullptr && link->is_vendor_form) {
    words.insert(words.begin(), called_as);
  }
  // Options that every command has may also stand before its name.
  auto first = words.begin();
  while (first != words.end() && (*first == "--json" || first->starts_with("--threads"))) {
    first += *first == "--threads" && first + 1 != words.end() ? 2 : 1;
  }
  std::rotate(words.begin(), first, words.end());
  const bool asks_about_program =
      words.empty() || words[0] == "-h" || words[0] == "--help" || words[0] == "--version";
  if (!asks_about_program && !program.default_command.empty() && !Parser::find_command(program, words[0])) {
    words.insert(words.begin(), program.default_command);
  }
  return Parser(program, std::move(words)).parse();
}

}  // namespace npuscope::cli
