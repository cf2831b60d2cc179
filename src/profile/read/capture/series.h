#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/losses.h"

namespace npuscope::profile::capture {

struct Slice {
  std::filesystem::path path;
  std::uint64_t number = 0;
  // Nothing if only its .done file is left.
  std::optional<std::uint64_t> size;
  bool has_done_file = false;
};

// The slices of one file name, which together are one stream of bytes.
struct Series {
  // Without the aging prefix, the device and the slice: "compact.task_track", "stars_soc.data".
  std::string name;
  // The profiler deletes the oldest slices of an aging series when its quota is full.
  bool is_aging = true;
  // By number.
  std::vector<Slice> slices;
  // Set by its one reader, so that `info` can name the files that have none.
  mutable bool was_read = false;

  std::uint64_t size() const;
};

// The series in a side's data folder; of one name, the unaging series comes first.
std::vector<Series> list_series(const std::filesystem::path& data_folder);

// Marks the series as read, and lists the slices that are missing from the numbering.
void begin_reading(const Series& series, std::string_view affects, Losses& losses);

// The bytes by which the series is shorter than its .done files say, in the first slice that is short.
std::optional<Loss> find_shortfall(const Series& series, std::string_view affects);

// A series of text, whole. A line that was cut is dropped, since half a name or number is a wrong one.
std::string read_text(const Series& series, std::string_view affects, Losses& losses);

}  // namespace npuscope::profile::capture
