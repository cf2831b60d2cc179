#include <fmt/format.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <map>

#include "api/whole_table.h"
#include "base/error.h"
#include "base/text.h"
#include "bindings.h"
#include "cli/command.h"
#include "cli/terminal.h"
#include "dump/read/units.h"
#include "profile/read/ranks.h"

// Python calls the program's own commands, so that both have the same options, defaults and checks.
namespace npuscope::python {

namespace {

// "PATH" is `path`, and "-b,--global-batch" is `global_batch`.
std::string keyword_of(const cli::Option& option) {
  std::string_view name = split(option.names, ',').back();
  name.remove_prefix(name.find_first_not_of('-'));
  std::string keyword = to_lower(name);
  std::ranges::replace(keyword, '-', '_');
  return keyword;
}

cli::Command find_command(const std::string& words) {
  cli::Command found{.subcommands = cli::registered_commands()};
  for (const std::string_view word : split(words, ' ')) {
    const auto next = std::ranges::find(found.subcommands, word, &cli::Command::name);
    if (next == found.subcommands.end()) throw usage_error("there is no command " + words);
    found = cli::Command(*next);
  }
  return found;
}

template <class T>
bool assign(T& target, nb::handle value) {
  return nb::try_cast(value, target);
}

// One value stands for a list of one.
template <class T>
bool assign(std::vector<T>& target, nb::handle value) {
  if (nb::try_cast(value, target)) return true;
  target.assign(1, T());
  return assign(target.front(), value);
}

void check_choice(const cli::Option& option, std::string& word) {
  for (const std::string& choice : option.choices) {
    if (to_lower(choice) != to_lower(word)) continue;
    word = choice;
    return;
  }
  throw usage_error(fmt::format("{} cannot be '{}'. Choose from: {}", keyword_of(option), word,
                                fmt::join(option.choices, ", ")));
}

void set_option(const cli::Option& option, nb::handle value) {
  if (!std::visit([&](auto* target) { return assign(*target, value); }, option.target)) {
    throw usage_error(fmt::format("{} cannot be {}. Its meaning: {}", keyword_of(option),
                                  nb::repr(value).c_str(), option.help));
  }
  if (option.choices.empty()) return;
  if (auto* const* word = std::get_if<std::string*>(&option.target)) check_choice(option, **word);
  if (auto* const* words = std::get_if<std::vector<std::string>*>(&option.target)) {
    for (std::string& word : **words) check_choice(option, word);
  }
}

Answer run(const std::string& name, const nb::dict& arguments, int threads) {
  const cli::Command command = find_command(name);
  std::size_t known = 0;
  for (const cli::Option& option : command.options) {
    const std::string keyword = keyword_of(option);
    known += arguments.contains(keyword) ? 1 : 0;
    if (const nb::object value = arguments.attr("get")(keyword); !value.is_none()) {
      set_option(option, value);
    } else if (option.required) {
      throw usage_error(fmt::format("{} needs {}: {}", name, keyword, option.help));
    }
  }
  if (known != arguments.size()) {
    throw usage_error(fmt::format("{} lacks an option among {}", name, nb::repr(arguments).c_str()));
  }
  Answer answer;
  run_interruptibly(threads, [&] { answer = command.run(); });
  return answer;
}

// In the order of the alternatives of Option::target.
constexpr std::array kTypeNames = {"bool", "int",   "float",    "str",      "path",
                                   "int",  "float", "int list", "str list", "path list"};
static_assert(kTypeNames.size() == std::variant_size_v<decltype(cli::Option::target)>);

nb::dict describe_option(const cli::Option& option) {
  nb::dict description;
  description["keyword"] = keyword_of(option);
  description["type"] = kTypeNames.at(option.target.index());
  description["default"] = std::visit([](auto* target) { return nb::cast(*target); }, option.target);
  description["is_positional"] = !option.names.starts_with('-');
  description["is_required"] = option.required;
  description["help"] = option.help;
  description["choices"] = option.choices;
  return description;
}

// What tools/python_commands.py makes the functions from.
nb::list describe_commands() {
  nb::list descriptions;
  for (const cli::Command& command : cli::registered_commands()) {
    if (command.is_vendor_form || !command.run) continue;
    nb::list options;
    for (const cli::Option& option : command.options) options.append(describe_option(option));
    descriptions.append(nb::make_tuple(command.name, command.summary, options));
  }
  return descriptions;
}

// The kind and the path of each rank's profile at `path`, or else of each dump. Nothing is read yet.
std::vector<std::pair<std::string, std::filesystem::path>> locate(const std::filesystem::path& path) {
  std::vector<std::pair<std::string, std::filesystem::path>> found;
  run_interruptibly(0, [&] {
    for (const auto& rank : profile::find_ranks(path, profile::Prefer::raw))
      found.emplace_back(rank.kind, rank.path);
    if (!found.empty()) return;
    for (const auto& unit : dump::find_units(path)) found.emplace_back(unit.kind, unit.path);
  });
  return found;
}

Answer whole_table(const std::filesystem::path& path, const std::string& name,
                   const std::vector<std::int64_t>& ranks, const std::vector<std::int64_t>& steps) {
  Answer answer;
  run_interruptibly(0, [&] { answer = api::whole_table({path, ranks, steps}, name); });
  return answer;
}

nb::list page_of(const Answer& answer) {
  static const std::map<Tone, const char*> tone_names = {
      {Tone::plain, "plain"}, {Tone::heading, "heading"}, {Tone::quiet, "quiet"},
      {Tone::good, "good"},   {Tone::warning, "warning"}, {Tone::bad, "bad"}};
  nb::list page;
  for (const auto& block : answer.page) {
    if (const auto* line = std::get_if<Line>(&block)) {
      page.append(nb::make_tuple(to_python(std::string_view(line->text)), tone_names.at(line->tone)));
    } else {
      page.append(std::get<Table>(block));
    }
  }
  return page;
}

}  // namespace

void bind_commands(nb::module_& module) {
  nb::class_<Answer>(module, "Answer")
      .def_ro("is_finding", &Answer::is_finding)
      .def("facts", [](const Answer& answer) { return to_python(answer.facts); })
      .def("losses", [](const Answer& answer) { return answer.losses.table(); })
      .def("page", page_of)
      .def("page_text",
           [](const Answer& answer) { return to_python(std::string_view(cli::render_page(answer, false))); })
      .def("losses_text", [](const Answer& answer) {
        return to_python(std::string_view(cli::render_losses(answer.losses, false)));
      });
  module.def("run", run);
  module.def("locate", locate);
  module.def("whole_table", whole_table);
  module.def("describe_commands", describe_commands);
}

}  // namespace npuscope::python
