#include "dump/analysis/compare/sequence_diff.h"

#include <algorithm>

#include "property.h"

namespace npuscope::dump {
namespace {

using Keys = std::vector<std::uint64_t>;

Keys keys_of(const std::vector<std::uint8_t>& bytes, int kinds) {
  Keys keys;
  for (const std::uint8_t byte : bytes) keys.push_back(byte % kinds);
  return keys;
}

std::size_t longest_common_length(const Keys& left, const Keys& right) {
  std::vector<std::size_t> lengths(right.size() + 1);
  for (const std::uint64_t key : left) {
    const std::vector<std::size_t> before = lengths;
    for (std::size_t at = 0; at < right.size(); ++at) {
      lengths[at + 1] = key == right[at] ? before[at] + 1 : std::max(before[at + 1], lengths[at]);
    }
  }
  return lengths.back();
}

bool is_common_subsequence(const std::vector<Match>& matches, const Keys& left, const Keys& right) {
  const auto falls = [](Match first, Match next) {
    return next.left <= first.left || next.right <= first.right;
  };
  return std::ranges::adjacent_find(matches, falls) == matches.end() &&
         std::ranges::all_of(matches,
                             [&](Match match) { return left.at(match.left) == right.at(match.right); });
}

PROPERTY(SequenceDiff, FindsALongestCommonSubsequence, const std::vector<std::uint8_t>& first,
         const std::vector<std::uint8_t>& second) {
  const Keys left = keys_of(first, 5);
  const Keys right = keys_of(second, 6);
  const std::vector<Match> matches = common_subsequence(left, right);
  RC_ASSERT(is_common_subsequence(matches, left, right));
  RC_ASSERT(matches.size() == longest_common_length(left, right));
}

PROPERTY(SequenceDiff, ChainsAsManyUniqueKeysAsCanBe, const std::vector<std::uint8_t>& first,
         const std::vector<std::uint8_t>& second) {
  const Keys left = keys_of(first, 64);
  const Keys right = keys_of(second, 64);
  Keys unique = left;
  std::erase_if(unique, [&](auto key) {
    return std::ranges::count(left, key) != 1 || std::ranges::count(right, key) != 1;
  });
  const std::vector<Match> matches = unique_matches(left, right);
  RC_ASSERT(is_common_subsequence(matches, left, right));
  RC_ASSERT(matches.size() == longest_common_length(unique, right));
}

TEST(SequenceDiff, KeepsItsPlaceOverThousandsOfInsertions) {
  Keys left;
  Keys right;
  for (std::uint64_t call = 0; call < 30'000; ++call) {
    left.push_back(call % 17);
    right.push_back(call % 17);
    if (call % 7 == 0) right.push_back(call % 5);
  }
  const std::vector<Match> matches = common_subsequence(left, right);
  EXPECT_TRUE(is_common_subsequence(matches, left, right));
  EXPECT_EQ(matches.size(), left.size());
}

}  // namespace
}  // namespace npuscope::dump
