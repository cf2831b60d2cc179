#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace npuscope::profile {

// How one of a profile's side tables appears on a timeline. All but the first three fields name columns.
// A row belongs to the device in its integer "Device_id" cell, and otherwise to the host.
struct SideTrack {
  std::string_view table;
  // The timeline's process, and its place among the others.
  std::string_view process;
  int sort_index = 0;
  // Timestamps.
  std::string_view time;
  // If given, each of its values has tracks of its own.
  std::string_view lane;
  // With durations, rows are slices named by `name`, and the other columns are their arguments.
  std::string_view duration;
  std::string_view name;
  // Without, each of these is a counter.
  std::vector<std::string_view> counters;
};

std::span<const SideTrack> side_tracks();

}  // namespace npuscope::profile
