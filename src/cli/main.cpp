#include "cli/command.h"

int main(int argc, char** argv) {
  using namespace npuscope::cli;
  const Program program{
      .name = "npuscope",
      .summary = "Explains why an Ascend NPU run is slow, and where its numbers go wrong.",
      .version = NPUSCOPE_VERSION,
      .commands = registered_commands(),
      .default_command = "summary",
  };
  return run_program(program, argc, argv);
}
