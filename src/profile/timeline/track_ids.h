#pragma once

#include <utility>

#include "base/hash_map.h"
#include "io/number_text.h"
#include "profile/timeline/timeline.h"

namespace npuscope::profile::timeline {

// Of the process with the ranges that the program marked.
inline constexpr int kSortIndexOfMarks = 6;
inline constexpr int kSortIndexOfDpus = 8;

// The tracks of a source by two numbers, such as device and stream.
class TrackIds {
 public:
  // Adds `make()` to the timeline if there is no such track yet.
  template <class Make>
  void ensure(Timeline& timeline, std::uint32_t first, std::uint32_t second, Make make) {
    if (!ids_.contains(key(first, second))) ids_[key(first, second)] = timeline.add(Track(make()));
  }
  std::uint32_t operator()(std::uint32_t first, std::uint32_t second) const {
    return ids_.at(key(first, second));
  }

 private:
  static std::uint64_t key(std::uint32_t first, std::uint32_t second) {
    return std::uint64_t{first} << 32 | second;
  }

  HashMap<std::uint64_t, std::uint32_t> ids_;
};

// Sets the first arguments, in the order of the source's keys.
template <class... Values>
void set_arguments(Content& content, Values&&... values) {
  std::size_t index = 0;
  ((content.arguments[index++] = detail::to_cell(std::forward<Values>(values), content.store)), ...);
}

// An argument is text, as a viewer would round a number of that size.
inline std::string time_text(std::optional<Nanos> time) {
  char digits[kLongestNumber];
  return time ? std::string(digits, write_microseconds(digits, *time)) : "N/A";
}

inline std::string_view text_or_absent(const Profile& profile, StringId text) {
  return profile.strings.get(text).value_or("N/A");
}

}  // namespace npuscope::profile::timeline
