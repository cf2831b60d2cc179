#include <signal.h>  // sigaction
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "base/error.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/progress_bar.h"
#include "cli/terminal.h"
#include "io/json_writer.h"

namespace npuscope::cli {

namespace {

constexpr int kDone = 0;
constexpr int kFinding = 1;
constexpr int kFailed = 2;
constexpr int kPartlyLost = 3;
constexpr int kInterrupted = 130;

void handle_signals() {
  // The first signal lets the command remove its partial files; a second one ends it at once.
  struct sigaction action{};
  action.sa_handler = [](int) { set_interrupted(true); };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  ::sigaction(SIGINT, &action, nullptr);
  ::sigaction(SIGTERM, &action, nullptr);
  // A file size limit is then a failed write, like a full disk.
  ::signal(SIGXFSZ, SIG_IGN);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw errno_error(ErrorKind::output, "standard output", "cannot write to it");
  }
}

void print_json(Value facts, const Losses& losses) {
  write_json(facts.set("losses", losses.table()), print);
  print("\n");
}

int run_command(const Invocation& invocation) {
  Answer answer;
  {
    const ProgressBar bar;
    answer = invocation.command->run();
  }
  if (invocation.json) {
    print_json(std::move(answer.facts), answer.losses);
  } else {
    const bool colour = wants_colour(STDOUT_FILENO);
    print(render_page(answer, colour) + render_losses(answer.losses, colour));
  }
  if (invocation.is_vendor_form) return kDone;
  if (answer.is_finding) return kFinding;
  return answer.losses.empty() ? kDone : kPartlyLost;
}

int report_failure(const Program& program, const std::vector<std::string>& words,
                   const std::string& message) {
  std::fputs(render_line({program.name + ": " + message, Tone::bad}, wants_colour(STDERR_FILENO)).c_str(),
             stderr);
  if (std::find(words.begin(), words.end(), "--json") != words.end()) {
    std::puts(to_json(Value().set("error", message).set("losses", Value::Array())).c_str());
  }
  return kFailed;
}

}  // namespace

int run_program(const Program& program, int argc, const char* const* argv) {
  const std::vector<std::string> words(argv, argv + argc);
  handle_signals();
  try {
    const Invocation invocation = parse_arguments(program, words);
    int status = kDone;
    if (invocation.command != nullptr) {
      with_threads(invocation.threads, [&] { status = run_command(invocation); });
    }
    return status;
  } catch (const Error& error) {
    return error.kind() == ErrorKind::interrupted ? kInterrupted
                                                  : report_failure(program, words, error.what());
  } catch (const std::bad_alloc&) {
    return report_failure(program, words, "out of memory; choose fewer ranks or steps, or use --threads 1");
  } catch (const std::exception& error) {
    return report_failure(program, words, error.what());
  }
}

}  // namespace npuscope::cli
