#include "dump/analysis/compare/sequence_diff.h"

#include <algorithm>

#include "base/hash_map.h"

namespace npuscope::dump {

namespace {

using Keys = std::span<const std::uint64_t>;

constexpr int kMostEditsInAPiece = 1500;

struct Occurrence {
  std::uint32_t count = 0;
  std::uint32_t position = 0;
};

HashMap<std::uint64_t, Occurrence> occurrences(Keys keys) {
  HashMap<std::uint64_t, Occurrence> found;
  for (std::uint32_t position = 0; position < keys.size(); ++position) {
    Occurrence& occurrence = found[keys[position]];
    occurrence = {occurrence.count + 1, position};
  }
  return found;
}

// The keys that the other sequence also has, and where they were.
struct SharedKeys {
  SharedKeys(Keys own, Keys other) {
    const auto present = occurrences(other);
    for (std::uint32_t position = 0; position < own.size(); ++position) {
      if (!present.contains(own[position])) continue;
      keys.push_back(own[position]);
      positions.push_back(position);
    }
  }
  std::vector<std::uint64_t> keys;
  std::vector<std::uint32_t> positions;
};

// For each number of edits, how far along `left` each diagonal (left - right) gets; -1 if it is not reached.
class EditFrontier {
 public:
  EditFrontier(Keys left, Keys right)
      : left_(left), right_(right), left_size_(std::ssize(left)), right_size_(std::ssize(right)) {}

  // Appends the matches on the way to the end, or to the furthest point within the limit, and returns that.
  Match advance(Match offset, std::vector<Match>& matches) {
    int edits = 0;
    int best = extend(edits);
    while (progress(edits, best) < left_size_ + right_size_ && edits < kMostEditsInAPiece)
      best = extend(++edits);

    const Match end = {static_cast<std::uint32_t>(reach(edits, best)),
                       static_cast<std::uint32_t>(reach(edits, best) - best)};
    const auto first = std::ssize(matches);
    for (int diagonal = best; edits >= 0; --edits) {
      const auto [start, previous] = entry(edits, diagonal);
      for (std::int64_t x = reach(edits, diagonal) - 1; x >= start; --x) {
        matches.push_back({offset.left + static_cast<std::uint32_t>(x),
                           offset.right + static_cast<std::uint32_t>(x - diagonal)});
      }
      diagonal = previous;
    }
    std::reverse(matches.begin() + first, matches.end());
    return {offset.left + end.left, offset.right + end.right};
  }

 private:
  std::int64_t reach(int edits, int diagonal) const {
    return std::abs(diagonal) > edits ? -1 : reach_[(edits * (edits + 1) + diagonal + edits) / 2];
  }
  std::int64_t progress(int edits, int diagonal) const {
    return reach(edits, diagonal) < 0 ? -1 : 2 * reach(edits, diagonal) - diagonal;
  }

  // Where the last edit lands on a diagonal, and from which.
  std::pair<std::int64_t, int> entry(int edits, int diagonal) const {
    if (edits == 0) return {0, 0};
    const std::int64_t above = reach(edits - 1, diagonal + 1);
    const std::int64_t below = reach(edits - 1, diagonal - 1);
    const std::int64_t skipping_right = above - diagonal <= right_size_ ? above : -1;
    const std::int64_t skipping_left = below >= 0 && below < left_size_ ? below + 1 : -1;
    return skipping_right >= skipping_left ? std::pair(skipping_right, diagonal + 1)
                                           : std::pair(skipping_left, diagonal - 1);
  }

  // Returns the diagonal that gets furthest.
  int extend(int edits) {
    int best = -edits;
    for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
      std::int64_t x = entry(edits, diagonal).first;
      while (x >= 0 && x < left_size_ && x - diagonal < right_size_ && left_[x] == right_[x - diagonal]) ++x;
      reach_.push_back(static_cast<std::int32_t>(x));
      if (progress(edits, diagonal) > progress(edits, best)) best = diagonal;
    }
    return best;
  }

  Keys left_;
  Keys right_;
  std::int64_t left_size_;
  std::int64_t right_size_;
  std::vector<std::int32_t> reach_;
};

}  // namespace

std::vector<Match> unique_matches(Keys left, Keys right) {
  const auto in_left = occurrences(left);
  const auto in_right = occurrences(right);
  struct Link {
    Match match;
    std::size_t previous;
  };
  std::vector<Link> links = {{}};
  // For each length, the chain of that length that ends earliest.
  std::vector<std::size_t> chain_ends = {0};
  for (std::uint32_t position = 0; position < left.size(); ++position) {
    const auto other = in_right.find(left[position]);
    if (other == in_right.end() || other->second.count > 1 || in_left.at(left[position]).count > 1) continue;
    const auto end =
        std::ranges::lower_bound(chain_ends.begin() + 1, chain_ends.end(), other->second.position, {},
                                 [&](std::size_t link) { return links[link].match.right; });
    links.push_back({{position, other->second.position}, *(end - 1)});
    (end == chain_ends.end() ? chain_ends.emplace_back() : *end) = links.size() - 1;
  }
  std::vector<Match> chain;
  for (std::size_t link = chain_ends.back(); link != 0; link = links[link].previous) {
    chain.push_back(links[link].match);
  }
  std::ranges::reverse(chain);
  return chain;
}

std::vector<Match> common_subsequence(Keys left, Keys right) {
  const SharedKeys shared_left(left, right);
  const SharedKeys shared_right(right, left);
  std::vector<Match> matches;
  for (Match done; done.left < shared_left.keys.size() && done.right < shared_right.keys.size();) {
    done =
        EditFrontier(Keys(shared_left.keys).subspan(done.left), Keys(shared_right.keys).subspan(done.right))
            .advance(done, matches);
  }
  for (Match& match : matches)
    match = {shared_left.positions[match.left], shared_right.positions[match.right]};
  return matches;
}

}  // namespace npuscope::dump
