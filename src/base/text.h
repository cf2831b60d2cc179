#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npuscope {

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_digit(char character) { return character >= '0' && character <= '9'; }

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
// Keeps empty fields; empty text has none.
std::vector<std::string_view> split(std::string_view text, char separator);
// Orders runs of digits by their value, so that "rank2" comes before "rank10".
bool natural_less(std::string_view left, std::string_view right);
// "1 task", "1,024 tasks".
std::string counted(std::uint64_t count, std::string_view noun);
std::string with_thousands(std::uint64_t number);

// The number that all of `text` spells.
template <class Number, class... Base>
std::optional<Number> parse_number(std::string_view text, Base... base) {
  Number number{};
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number, base...);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

}  // namespace npuscope
