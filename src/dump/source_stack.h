#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace npuscope::dump {

struct SourceFrame {
  std::string_view file;
  std::uint32_t line = 0;
  // Of a statement that spans several lines; else `line`.
  std::uint32_t last_line = 0;
  // Empty before MindSpore 2.3.
  std::string_view function;
  std::string_view code;
};

struct SourceStack {
  // From the innermost outwards.
  std::vector<SourceFrame> frames;
  // The stack of the forward operator that this one is the gradient of.
  bool is_of_forward = false;
};

// The stacks in a node's `source_text`. A fused node has one for each operator that went into it.
std::vector<SourceStack> source_stacks(std::string_view text);

// The innermost frame of the first stack that is in the user's own code, if any is. Null without frames.
const SourceFrame* own_frame(const std::vector<SourceStack>& stacks);

}  // namespace npuscope::dump
