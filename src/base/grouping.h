#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "base/hash_map.h"
#include "base/large_vector.h"

namespace npuscope {

// Brings rows with one integer key together, in order of key and otherwise as they were. Linear in the rows.
template <class T, class Key>
std::map<std::uint64_t, std::span<T>> group_rows(std::vector<T>& rows, Key key) {
  HashMap<std::uint64_t, std::size_t> places;
  bool is_grouped = true;
  for (std::size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
    const std::uint64_t current = std::invoke(key, rows[begin]);
    while (end < rows.size() && std::invoke(key, rows[end]) == current) ++end;
    is_grouped &= end == rows.size() || current < std::invoke(key, rows[end]);
    places[current] += end - begin;
  }
  std::vector<T> grouped;
  if (!is_grouped) {
    reserve_large(grouped, rows.size());
    grouped.resize(rows.size());
  }
  std::map<std::uint64_t, std::span<T>> groups;
  std::size_t next = 0;
  for (const auto& [current, count] : std::map(places.begin(), places.end())) {
    groups.emplace(current, std::span(is_grouped ? rows : grouped).subspan(next, count));
    places[current] = next;
    next += count;
  }
  if (!is_grouped) {
    for (T& row : rows) grouped[places[std::invoke(key, row)]++] = std::move(row);
    rows.swap(grouped);
  }
  return groups;
}

}  // namespace npuscope
