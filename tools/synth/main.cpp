#include "cli/command.h"

int main(int argc, char** argv) {
  using namespace npuscope::cli;
  const Program program{
      .name = "npuscope-synth",
      .summary = "Writes made-up captures and dumps for the tests and the benchmarks.",
      .commands = registered_commands(),
  };
  return run_program(program, argc, argv);
}
