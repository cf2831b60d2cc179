#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace npuscope::synth {

enum class GroupRole : std::uint8_t { tp, dp, pp };

enum class Exchange : std::uint8_t { none, collective, send, receive };

// A kernel or a communication operator, before it has a rank and a time.
struct Kernel {
  // For communication, the kind: "allReduce".
  std::string type;
  std::string_view core;
  std::string input_shapes;
  std::string output_shape;
  // The framework's operator that allocates its output.
  std::string_view allocator;
  Nanos duration = 0;
  // Of its output, or of what it sends.
  std::int64_t bytes = 0;
  // How much it adds to the memory that stays allocated.
  std::int64_t retained = 0;
  bool is_stray = false;

  Exchange exchange = Exchange::none;
  GroupRole group = GroupRole::tp;
  // Of a send or a receive: it carries gradients.
  bool is_backward = false;
};

using Kernels = std::vector<Kernel>;

}  // namespace npuscope::synth
