#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace npuscope::cli {

struct Invocation {
  // Null when there is nothing left to do, because help or the version was printed.
  const Command* command = nullptr;
  bool is_vendor_form = false;
  bool json = false;
  int threads = 0;
};

// `words` includes the name that the program was called by. Throws a usage error.
Invocation parse_arguments(const Program& program, std::vector<std::string> words);

}  // namespace npuscope::cli
