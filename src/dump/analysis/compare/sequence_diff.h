#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace npuscope::dump {

// Positions of equal keys in two sequences. Lists of them rise on both sides.
struct Match {
  std::uint32_t left = 0;
  std::uint32_t right = 0;

  bool operator==(const Match&) const = default;
};

// The longest chain of keys that each sequence has exactly once.
std::vector<Match> unique_matches(std::span<const std::uint64_t> left, std::span<const std::uint64_t> right);

// A common subsequence, by Myers' algorithm. It is the longest unless the sequences differ in thousands of
// places; then it is found piece by piece, so that the time stays linear.
std::vector<Match> common_subsequence(std::span<const std::uint64_t> left,
                                      std::span<const std::uint64_t> right);

}  // namespace npuscope::dump
