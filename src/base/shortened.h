#pragma once

#include <string>
#include <string_view>

namespace npuscope {

// `text`, or if it has more than `limit` bytes (3 or more), its start and "...". No character is cut in two.
inline std::string shortened(std::string_view text, std::size_t limit) {
  constexpr std::string_view kCutMark = "...";
  if (text.size() <= limit) return std::string(text);
  std::size_t end = limit - kCutMark.size();
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
  return std::string(text.substr(0, end)).append(kCutMark);
}

}  // namespace npuscope
