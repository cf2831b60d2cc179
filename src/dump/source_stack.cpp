#include "dump/source_stack.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "dump/dump.h"

namespace npuscope::dump {

namespace {

constexpr std::string_view kFrameMark = "In file ";
constexpr std::string_view kRemarkMark = "/<~~";
constexpr std::string_view kDefinition = "def ";

// Reads ":12", ":12~15", either with ", 4~20" behind it, or "(12)", from the end of `text`.
std::optional<SourceFrame> parse_location(std::string_view text) {
  const bool is_bracketed = text.ends_with(')');
  const std::size_t mark = text.rfind(is_bracketed ? '(' : ':');
  if (mark == std::string_view::npos) return std::nullopt;
  std::string_view lines = text.substr(mark + 1);
  lines = lines.substr(0, lines.find_first_of(",)"));
  const std::size_t tilde = lines.find('~');
  const auto first = parse_number<std::uint32_t>(lines.substr(0, tilde));
  const auto last =
      tilde == std::string_view::npos ? first : parse_number<std::uint32_t>(lines.substr(tilde + 1));
  if (!first || !last) return std::nullopt;
  return SourceFrame{.file = text.substr(0, mark), .line = *first, .last_line = std::max(*first, *last)};
}

// As "net.py" and "<stdin>" do, and the "net " of a folder "net (1)" does not.
bool names_a_file(std::string_view path) {
  return path.ends_with('>') || (!path.ends_with(' ') && contains(path.substr(path.rfind('/') + 1), "."));
}

// "<path><location>/<code>/<remark>", where path and code hold slashes of their own.
std::optional<SourceFrame> parse_frame(std::string_view text) {
  for (std::size_t slash = text.find('/', 1); slash != std::string_view::npos;
       slash = text.find('/', slash + 1)) {
    const char before = text[slash - 1];
    if (before != ')' && (before < '0' || before > '9')) continue;
    if (auto frame = parse_location(text.substr(0, slash)); frame && names_a_file(frame->file)) {
      const std::string_view rest = text.substr(slash + 1);
      frame->code = trim(rest.substr(0, std::min(rest.rfind(kRemarkMark), rest.rfind('/'))));
      return frame;
    }
  }
  return parse_location(trim(text));
}

// Since 2.3 each call is followed by a frame for the whole function around it.
bool is_function_around(const SourceFrame& frame, const SourceFrame& call) {
  return (frame.code.starts_with(kDefinition) || frame.code.starts_with('@')) && frame.file == call.file &&
         frame.line < call.line && call.line <= frame.last_line;
}

void add_frame(std::vector<SourceFrame>& frames, const SourceFrame& frame) {
  if (frames.empty() || !is_function_around(frame, frames.back())) {
    frames.push_back(frame);
  } else if (frame.code.starts_with(kDefinition) && frames.back().function.empty()) {
    const std::string_view signature = frame.code.substr(kDefinition.size());
    frames.back().function = signature.substr(0, signature.find('('));
  }
}

}  // namespace

std::vector<SourceStack> source_stacks(std::string_view text) {
  std::vector<SourceStack> stacks;
  bool is_of_forward = false;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t mark = line.find(kFrameMark);
    if (mark == std::string_view::npos) {
      if (contains(line, "Corresponding")) is_of_forward = contains(line, "forward");
      continue;
    }
    const auto frame = parse_frame(line.substr(mark + kFrameMark.size()));
    if (!frame) continue;
    if (stacks.empty() || contains(line.substr(0, mark), "-") ||
        stacks.back().is_of_forward != is_of_forward) {
      stacks.push_back({.is_of_forward = is_of_forward});
    }
    add_frame(stacks.back().frames, *frame);
  }
  return stacks;
}

const SourceFrame* own_frame(const std::vector<SourceStack>& stacks) {
  if (stacks.empty()) return nullptr;
  return &*std::ranges::min_element(stacks.front().frames, {},
                                    [](const SourceFrame& frame) { return distance_from_user(frame.file); });
}

}  // namespace npuscope::dump
