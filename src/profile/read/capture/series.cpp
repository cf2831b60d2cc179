#include "profile/read/capture/series.h"

#include <algorithm>
#include <fstream>
#include <map>

#include "base/error.h"
#include "base/mapped_file.h"
#include "base/text.h"
#include "io/folder.h"

namespace npuscope::profile::capture {

namespace {

namespace fs = std::filesystem;

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Device files have the device's id before the slice's number.
std::string_view without_device(std::string_view stem) {
  const std::size_t dot = stem.rfind('.');
  const bool has_id = dot != std::string_view::npos && parse_number<unsigned>(stem.substr(dot + 1));
  return has_id ? stem.substr(0, dot) : stem;
}

std::uint64_t stated_size(const Slice& slice) {
  if (!slice.has_done_file) return 0;
  std::string line;
  std::getline(std::ifstream(slice.path.native() + ".done"), line);
  std::string_view text = trim(line);
  return strip_prefix(text, "filesize:") ? parse_number<std::uint32_t>(text).value_or(0) : 0;
}

}  // namespace

std::uint64_t Series::size() const {
  std::uint64_t total = 0;
  for (const Slice& slice : slices) total += slice.size.value_or(0);
  return total;
}

std::vector<Series> list_series(const fs::path& data_folder) {
  constexpr std::string_view kSlice = ".slice_";
  constexpr std::string_view kDone = ".done";
  std::map<std::pair<std::string, bool>, std::map<std::uint64_t, Slice>> found;
  for (const FolderEntry& entry : list_folder(data_folder)) {
    std::string_view file = entry.name;
    const bool is_done_file = file.ends_with(kDone);
    if (is_done_file) file.remove_suffix(kDone.size());
    const std::size_t mark = file.rfind(kSlice);
    if (entry.is_folder || file.starts_with('.') || mark == std::string_view::npos) continue;
    const auto number = parse_number<std::uint32_t>(file.substr(mark + kSlice.size()));
    if (!number) continue;
    std::string_view stem = without_device(file.substr(0, mark));
    const bool is_aging = !strip_prefix(stem, "unaging.");
    strip_prefix(stem, "aging.");
    Slice& slice = found[{std::string(stem), is_aging}][*number];
    slice.path = data_folder / file;
    slice.number = *number;
    slice.has_done_file |= is_done_file;
    std::error_code error;
    if (!is_done_file) slice.size = fs::file_size(slice.path, error);
    if (error) slice.size.reset();
  }
  std::vector<Series> all;
  for (auto& [key, slices] : found) {
    Series& series = all.emplace_back(Series{key.first, key.second});
    for (auto& [number, slice] : slices) series.slices.push_back(std::move(slice));
  }
  return all;
}

void begin_reading(const Series& series, std::string_view affects, Losses& losses) {
  series.was_read = true;
  std::uint64_t expected = 0;
  const auto report = [&](const Slice& next, std::uint64_t end) {
    const std::string& path = next.path.native();
    const bool has_aged = expected == 0 && series.is_aging && next.size;
    losses.add({has_aged ? "aged_out" : "missing_slice", end - expected, "slice",
                path.substr(0, path.rfind('_') + 1) + std::to_string(expected), 0,
                has_aged ? "the oldest slices are gone, as when the profiler reaches its storage limit"
                         : "this slice is not there",
                std::string(affects)});
    expected = end;
  };
  for (const Slice& slice : series.slices) {
    if (!slice.size) continue;
    report(slice, slice.number);
    ++expected;
  }
  if (!series.slices.empty()) report(series.slices.back(), series.slices.back().number + 1);
}

std::optional<Loss> find_shortfall(const Series& series, std::string_view affects) {
  std::uint64_t stated_total = 0;
  const Slice* first_short = nullptr;
  for (const Slice& slice : series.slices) {
    if (!slice.size) continue;
    const std::uint64_t stated = stated_size(slice);
    stated_total += stated;
    if (first_short == nullptr && *slice.size < stated) first_short = &slice;
  }
  if (first_short == nullptr || stated_total <= series.size()) return std::nullopt;
  return Loss{"cut_tail",
              stated_total - series.size(),
              "byte",
              first_short->path,
              first_short->size,
              "the slice is shorter than its .done file says",
              std::string(affects)};
}

std::string read_text(const Series& series, std::string_view affects, Losses& losses) {
  begin_reading(series, affects, losses);
  const auto shortfall = find_shortfall(series, affects);
  if (shortfall) losses.add(*shortfall);
  std::string text;
  const auto drop_partial_line = [&] { text.resize(text.rfind('\n') + 1); };
  std::uint64_t expected = 0;
  for (const Slice& slice : series.slices) {
    if (!slice.size) continue;
    if (slice.number != expected) drop_partial_line();
    expected = slice.number + 1;
    try {
      text += MappedFile(slice.path).bytes();
    } catch (const Error& error) {
      losses.add({"unreadable_file", 1, "file", slice.path, 0, error.what(), std::string(affects)});
    }
    if (shortfall && shortfall->file == slice.path) drop_partial_line();
  }
  return text;
}

}  // namespace npuscope::profile::capture
