#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

// For vectors of millions of rows.
namespace npuscope {

void advise_huge_pages(void* data, std::size_t bytes);

// Faulting in fresh memory a small page at a time can cost more than filling it.
template <class T>
void reserve_large(std::vector<T>& rows, std::size_t count) {
  rows.reserve(count);
  advise_huge_pages(rows.data(), rows.capacity() * sizeof(T));
}

// A stable sort by `key(row)` that takes linear time when rows are near their places, as in a log.
template <class T, class Key>
void sort_nearly_sorted(std::span<T> rows, Key key) {
  const auto less = [&](const T& left, const T& right) {
    return std::invoke(key, left) < std::invoke(key, right);
  };
  constexpr std::size_t kMovesForEachRow = 8;
  std::size_t moves = 0;
  for (std::size_t index = 1; index < rows.size(); ++index) {
    if (!less(rows[index], rows[index - 1])) continue;
    T moving = std::move(rows[index]);
    std::size_t place = index;
    for (; place > 0 && less(moving, rows[place - 1]); --place) rows[place] = std::move(rows[place - 1]);
    rows[place] = std::move(moving);
    moves += index - place;
    if (moves > kMovesForEachRow * rows.size()) return std::stable_sort(rows.begin(), rows.end(), less);
  }
}

}  // namespace npuscope
